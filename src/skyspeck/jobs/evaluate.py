"""Scoring a model, or a file of results, on labelled data."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path, staged
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.classes import (
    Merges,
    keep_classes,
    merge_classes,
    merge_detections,
    merged_names,
    parse_merges,
)
from skyspeck.datasets.dataset import Dataset, class_positions
from skyspeck.datasets.images import broken_image
from skyspeck.datasets.load import load_dataset
from skyspeck.jobs.saving import results_folder, saves_report
from skyspeck.output.labels.folder import write_text
from skyspeck.output.labels.reading import read_results
from skyspeck.output.table import open_table
from skyspeck.runtime.runner import Runner
from skyspeck.scoring.protocols import own_protocol, protocol_named
from skyspeck.scoring.score import Score, score

if TYPE_CHECKING:
    from skyspeck.detection.detector import Detector

log = logging.getLogger(__name__)

RESULTS = ("scores.json", "precision-recall.png", "confusion.png", "recall-by-size.png", "worst")
TABLE = "detections.csv"


def evaluate(
    data: str | Path,
    *,
    model: str | Path | Runner | None = None,
    detections: str | Path | None = None,
    protocol: str | None = None,
    split: str | None = None,
    merge: Mapping[str, str | Sequence[str]] | Iterable[str] | str | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    device: str = "auto",
    out: str | Path | None = None,
    save: bool = True,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Score:
    """Score `model` (by default aerial) or the result files `detections` on the data's validation split.

    `merge` counts several classes as one, in labels and detections: `{"vehicle": ["car", "van"]}`. `classes`
    then picks those to score. With `save`, the scores and their pictures are written to `out`.
    """
    if model is not None and detections is not None:
        raise SkyspeckError("give --model or --detections, not both")
    if detections is not None and (scale, device) != ("auto", "auto"):
        raise SkyspeckError("--scale and --device are for a model; --detections are scored as they are")
    if protocol is not None:
        protocol_named(protocol)
    merges = parse_merges(merge)
    results = RESULTS if detections is not None else (*RESULTS, TABLE)
    save = saves_report(Path(data), save, out, "eval", results, overwrite)

    labelled = load_dataset(data, split or "val", progress, insist=split is not None)
    dataset = merge_classes(labelled, merges) if merges else labelled
    if classes is not None:
        dataset = keep_classes(dataset, classes)
    if not any(dataset.class_counts().values()):
        raise SkyspeckError(f"{data} has no labelled objects to score against")

    if detections is not None:
        found, as_ordered = read_results(local_path(detections), labelled)
        _compare_classes(found[0].classes, labelled, dataset, merges)
    else:
        from skyspeck.detection.detector import Detector
        from skyspeck.scoring.predict import SCORING_CONF

        detector = Detector(model or "aerial", conf=SCORING_CONF, scale=scale, device=device)
        _compare_classes(detector.card.classes, labelled, dataset, merges)
        (dataset, found), as_ordered = _detect(detector, dataset, progress), False
    merged = [merge_detections(each, merges) for each in found] if merges else found
    result = score(dataset, merged, protocol or own_protocol(dataset.format), as_ordered)
    if save:
        progress("drawing", 0, None)
        with results_folder(out, "eval", results, overwrite) as folder:
            _save(folder, result, None if detections is not None else found)
    return result


def _compare_classes(known: tuple[str, ...], labelled: Dataset, dataset: Dataset, merges: Merges) -> None:
    """Says, before any time is spent, which classes can never be found."""
    members = [member for group in merges.values() for member in group]
    positions = class_positions(members, known + labelled.classes)
    if strays := [member for member, position in zip(members, positions, strict=True) if position < 0]:
        log.warning("--merge names classes that occur nowhere: %s", ", ".join(strays))
    known = merged_names(known, merges)[0]
    wanted = [name for name, count in dataset.class_counts().items() if count]
    lacking = [
        name for name, position in zip(wanted, class_positions(wanted, known), strict=True) if position < 0
    ]
    if known and (class_positions(known, merged_names(labelled.classes, merges)[0]) < 0).all():
        raise SkyspeckError(
            f"no class has the same name in the data ({', '.join(dataset.classes)}) and in the detections "
            f"({', '.join(known)}): pair them with --merge NAME=A,B"
        )
    if lacking:
        log.warning(
            "never detected by these names, so scoring 0: %s (see --merge, --classes)", ", ".join(lacking)
        )


def _detect(detector: Detector, dataset: Dataset, progress: Progress) -> tuple[Dataset, list[Detections]]:
    """The images that could be read, and what was found in them."""
    from skyspeck.scoring.predict import dataset_outcomes

    samples, found, problems = [], [], []
    for sample, outcome in zip(dataset.samples, dataset_outcomes(detector, dataset, progress), strict=True):
        if outcome.error:
            log.warning("%s; left out of the score", outcome.error)
            problems.append(broken_image(sample.image, outcome.error))
        else:
            samples.append(sample)
            found.append(outcome.found)
    return replace(dataset, samples=tuple(samples), problems=(*dataset.problems, *problems)), found


def _save(folder: Path, result: Score, found: Sequence[Detections] | None) -> None:
    from skyspeck.output.label_pictures import save_worst_images
    from skyspeck.output.score_plots import save_plots
    from skyspeck.scoring.mistakes import Mistakes

    mistakes = Mistakes.of(result)
    with staged(folder) as scratch:
        write_text(scratch / "scores.json", json.dumps(result.to_json(), indent=1) + "\n")
        save_plots(scratch, result, mistakes)
        save_worst_images(scratch / "worst", mistakes)
        if found is not None:
            with open_table(scratch / TABLE) as table:
                for sample, each in zip(result.dataset.samples, found, strict=True):
                    table.write(str(sample.image), 0, each)
    log.info("scores and pictures are in %s", folder)
