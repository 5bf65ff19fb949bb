"""`skyspeck.compare`: two models' results on the same images, side by side."""

import csv
import logging
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyspeck.core.boxes import centres, iou
from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import output_folder, staged
from skyspeck.core.overlap import behind
from skyspeck.core.progress import Progress, silent
from skyspeck.core.suppression import points_in_boxes
from skyspeck.datasets.dataset import class_positions
from skyspeck.detection.detector import Detector
from skyspeck.jobs.draw import fitted
from skyspeck.jobs.saving import results_folder
from skyspeck.media.photo import save_photo
from skyspeck.media.sources import RESULTS_MARK, Source, find_sources
from skyspeck.output.side_by_side import Panel, side_by_side
from skyspeck.output.table import text_cell
from skyspeck.runtime.runner import Runner

logger = logging.getLogger(__name__)

TABLE, PICTURES = "comparison.csv", "compared"
LARGEST_PANEL = 4096  # pixels a side
SAME_OBJECT_IOU = 0.3  # low, as two boxes on an object of ten pixels easily differ by three


class Tally(NamedTuple):
    """How many boxes each model has on one image, and how many of them lie where the other has none."""

    source: str
    first: int
    second: int
    only_first: int
    only_second: int


@dataclass(frozen=True)
class Comparison:
    folder: Path
    images: list[Tally]  # those on which the models differ most come first
    failures: list[str]  # a line for each input that was not read


def compare(
    first: str | Path | Runner,
    second: str | Path | Runner,
    sources: str | Path | Iterable[str | Path],
    *,
    out: str | Path | None = None,
    conf: float | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Draw both models' boxes on each image, and list the images by how much the models disagree."""
    failures: list[str] = []
    files = find_sources(sources, problems=failures)
    wanted = classes if classes is None or isinstance(classes, str) else list(classes)
    models = (first, second)
    left, right = (
        Detector(model, conf=conf, scale=scale, device=device, classes=wanted, runners_up=False)
        for model in models
    )
    titles = [str(model) if isinstance(model, str | Path) else model.card.architecture for model in models]
    for failure in failures:
        logger.warning("%s", failure)
    tallies = []
    with results_folder(out, "compare", (TABLE, PICTURES), overwrite) as folder, staged(folder) as scratch:

        def finish(source: Source, a: Detections, b: Detections) -> None:
            panels = [Panel(titles[0], a, _alone(a, b)), Panel(titles[1], _in_colours_of(a, b), _alone(b, a))]
            _save_picture(source, panels, scratch / PICTURES)
            tallies.append(
                Tally(str(source.path), len(a), len(b), *(int(panel.alone.sum()) for panel in panels))
            )

        with (
            closing(left.stream(files)) as lefts,
            closing(right.stream(files)) as rights,
            behind(finish) as later,
        ):
            for done, (a, b) in enumerate(zip(lefts, rights, strict=True), 1):
                if not (error := a.error or b.error):
                    later(a.source, a.found, b.found)
                elif len(files) == 1:
                    raise SkyspeckError(error)
                else:
                    logger.warning("%s", error)
                    failures.append(error)
                progress("comparing", done, len(files))
        if not tallies:
            raise SkyspeckError(f"none of the {len(files)} images could be read")
        tallies.sort(key=lambda tally: -tally.only_first - tally.only_second)
        with (scratch / TABLE).open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            rows = (tally._replace(source=text_cell(tally.source)) for tally in tallies)
            csv.writer(file).writerows([Tally._fields, *rows])
        output_folder(folder, "compare", (TABLE, PICTURES), overwrite)  # another run may have finished here
    return Comparison(folder, tallies, failures)


def _alone(found: Detections, other: Detections) -> np.ndarray:
    """Which of `found` have no box of `other` on their object, whatever class either gives it."""
    rows, others = points_in_boxes(found.boxes, centres(other.boxes))
    shared = rows[iou(found.boxes[rows], other.boxes[others]) >= SAME_OBJECT_IOU]
    return ~np.isin(np.arange(len(found)), shared)


def _in_colours_of(first: Detections, second: Detections) -> Detections:
    """`second` with its classes numbered as `first` numbers them, so that one name has one colour."""
    unknown = np.asarray(second.classes)[class_positions(second.classes, first.classes) < 0]
    classes = (*first.classes, *unknown.tolist())
    return replace(
        second, class_ids=class_positions(second.classes, classes)[second.class_ids], classes=classes
    )


def _save_picture(source: Source, panels: list[Panel], folder: Path) -> None:
    pixels, results = fitted(source, [panel.found for panel in panels], LARGEST_PANEL)
    shrunk = [panel._replace(found=found) for panel, found in zip(panels, results, strict=True)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESULTS_MARK).touch()
    save_photo((folder / source.name).with_suffix(".jpg"), side_by_side(pixels, shrunk))
