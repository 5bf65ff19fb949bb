"""skyspeck eval"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from skyspeck.cli import options
from skyspeck.cli.console import print_json, progress_bar, results
from skyspeck.cli.tables import print_table

if TYPE_CHECKING:
    from skyspeck.scoring.score import Figures, Score

RESULTS_HELP = "Score these result files instead of a model: our CSV, COCO, VisDrone, YOLO, DOTA or VOC."
MERGE_HELP = "Count classes as one, such as vehicle=car,van,truck. May be repeated."


def command(
    data: options.Data,
    model: Annotated[
        str | None, Option(metavar="M", help="aerial (the default), thermal, a file or a run's folder.")
    ] = None,
    detections: Annotated[Path | None, Option(metavar="PATH", help=RESULTS_HELP)] = None,
    protocol: Annotated[
        str | None, Option(metavar="P", help="visdrone, coco, voc or dota. Default: the data's own.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="S", help="train, val, test or all. Default: val, if there is one.")
    ] = None,
    merge: Annotated[list[str] | None, Option(metavar="NAME=A,B", help=MERGE_HELP)] = None,
    classes: Annotated[str | None, Option(metavar="A,B", help="Score only these classes.")] = None,
    scale: options.Scale = "auto",
    device: options.Device = "auto",
    out: options.Out = None,
    save: Annotated[bool, Option(help="Write the scores and their pictures.")] = True,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Score a model, or another tool's results, on labelled data."""
    from skyspeck.jobs.evaluate import evaluate

    with progress_bar() as progress:
        score = evaluate(
            data,
            model=model,
            detections=detections,
            protocol=protocol,
            split=split,
            merge=merge,
            classes=classes,
            scale=scale,
            device=device,
            out=out,
            save=save,
            overwrite=overwrite,
            progress=progress,
        )
    if json:
        print_json(score.to_json())
    else:
        _print(score)
    if score.dataset.failures:
        raise Exit(1)


def _print(score: Score) -> None:
    _print_figures("class", score.per_class)
    _print_figures("size in pixels", score.per_size)
    part = "" if score.dataset.split == "all" else f" of {score.dataset.split}"
    headline = f"AP {100 * score.ap:.1f}  AP50 {100 * score.ap50:.1f}  AP75 {100 * score.ap75:.1f}"
    results.print(f"{headline}  ({score.protocol} protocol)", style="bold")
    lines = [
        f"P {100 * score.precision:.1f}  R {100 * score.recall:.1f}  "
        f"(IoU 0.5, from confidence {score.best_threshold:.3f}, where F1 is best)",
        "  ".join(f"AR{allowed} {100 * recall:.1f}" for allowed, recall in score.average_recall.items()),
        f"{score.objects:,} objects in {score.images:,} images{part}; "
        + (
            f"at most {score.cap:,} detections an {score.contest.protocol.cap}"
            if score.cap
            else "AP50 is the official figure"
        ),
    ]
    results.print("\n".join(filter(None, lines)), soft_wrap=True)


def _print_figures(title: str, figures: Mapping[str, Figures]) -> None:
    rows = (
        [
            name,
            each.objects,
            *(100 * value for value in (each.precision, each.recall, each.ap50, each.ap75, each.ap)),
        ]
        for name, each in figures.items()
    )
    print_table((title, "objects", "P", "R", "AP50", "AP75", "AP"), rows)
