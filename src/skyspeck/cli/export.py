"""`skyspeck export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from skyspeck.cli.console import progress_bar, results
from skyspeck.cli.options import Overwrite
from skyspeck.cli.tables import print_table

if TYPE_CHECKING:
    from skyspeck.nn.export.accuracy import Change


def command(
    model: Annotated[
        str,
        Argument(metavar="MODEL", help="A bundled model, a run's folder, a model file or an architecture."),
    ],
    to: Annotated[str, Option(metavar="onnx|openvino|ncnn", help="The format to write.")] = "onnx",
    out: Annotated[
        Path | None,
        Option(metavar="PATH", help="The file, or a folder for it. Default: a new folder under runs/."),
    ] = None,
    int8: Annotated[bool, Option("--int8", help="Quantise, for processors. Needs --data.")] = False,
    float16: Annotated[bool, Option("--float16", help="Half precision, for GPUs.")] = False,
    data: Annotated[
        Path | None,
        Option(
            "--data",
            metavar="DATA",
            help="Labelled images, on which the export is scored beside the original.",
        ),
    ] = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Fix the input's size. Default: any size.")
    ] = None,
    max_loss: Annotated[
        float, Option(metavar="AP", help="Refuse an export that loses more points of AP on --data.")
    ] = 1.0,
    overwrite: Overwrite = False,
) -> None:
    """Write a model for ONNX, OpenVINO or ncnn, and check it."""
    from skyspeck.jobs.export import export

    with progress_bar() as progress:
        written = export(
            model,
            to,
            out=out,
            int8=int8,
            float16=float16,
            data=data,
            size=size,
            max_loss=max_loss,
            overwrite=overwrite,
            progress=progress,
        )
    if written.changes:
        _print_changes(written.changes)
    else:
        logits, boxes = written.disagreement
        results.print(
            f"Agrees with the original: logits within {logits:.2g}, boxes within {boxes:.2%} of their size.",
            soft_wrap=True,
        )
    shape = "{}x{}".format(*written.size) if written.size else "any size"
    results.print(f"Wrote {written.path} ({written.precision}, {shape}).", soft_wrap=True)


def _print_changes(changes: dict[str, Change]) -> None:
    rows = []
    for size, change in changes.items():
        before, after = change.original, change.export
        fractions = (before.ap, after.ap, before.ap - after.ap, before.recall, after.recall)
        rows.append((size, before.objects, *(f"{100 * fraction:z.2f}" for fraction in fractions)))
    print_table(("size, px", "objects", "AP before", "AP after", "loss", "recall before", "after"), rows)
