"""Detections in the formats of benchmarks and labelling tools, written image by image."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.files import staged
from skyspeck.datasets.formats import visdrone
from skyspeck.output.labels.coco import JsonList, coco_index
from skyspeck.output.labels.folder import bare_stems, write_text
from skyspeck.output.labels.text import visdrone_text, yolo_rows

log = logging.getLogger(__name__)

Write = Callable[
    [str, int, int, Detections], None
]  # an image's name (a relative POSIX path), width and height

COCO_RESULTS = "results.json"
YOLO_SCORED = "scored"


@contextmanager
def _coco(folder: Path, classes: Sequence[str], names: Sequence[str]) -> Iterator[Write]:
    """An index for labelling tools, and the bare list that scorers take."""
    with (
        coco_index(folder / "instances.json", classes, names) as index,
        (folder / COCO_RESULTS).open("w", encoding="ascii") as file,
    ):
        results = JsonList(file)

        def write(name: str, width: int, height: int, found: Detections) -> None:
            scores = found.scores.astype(float).round(6).tolist()
            rows = index.add(name, width, height, found.boxes, found.class_ids, score=scores)
            results.extend(
                [
                    {key: row[key] for key in ("image_id", "category_id", "bbox", "score")}
                    | {"file_name": name, "category_name": classes[row["category_id"] - 1]}
                    for row in rows
                ]
            )

        file.write("[")
        yield write
        file.write("\n]\n")


@contextmanager
def _visdrone(folder: Path, classes: Sequence[str], names: Sequence[str]) -> Iterator[Write]:
    numbers = visdrone.class_numbers(classes)
    if foreign := [name for name, number in zip(classes, numbers, strict=True) if not number]:
        log.warning("the visdrone format has no class for %s; left out there", ", ".join(foreign))
    file_name = _text_files(names)

    def write(name: str, width: int, height: int, found: Detections) -> None:
        found = found[numbers[found.class_ids] > 0]
        write_text(
            folder / file_name(name), visdrone_text(found.boxes, found.scores, numbers[found.class_ids])
        )

    yield write


@contextmanager
def _yolo(folder: Path, classes: Sequence[str], names: Sequence[str]) -> Iterator[Write]:
    """The rows twice, because labelling tools refuse a sixth column and scorers need it."""
    write_text(folder / "classes.txt", "".join(f"{' '.join(name.split())}\n" for name in classes))
    file_name = _text_files(names)

    def write(name: str, width: int, height: int, found: Detections) -> None:
        rows = yolo_rows(found.boxes.astype(np.float64), found.class_ids, width, height)
        scored = (f"{row} {score:.6f}\n" for row, score in zip(rows, found.scores.tolist(), strict=True))
        write_text(folder / "labels" / file_name(name), "".join(f"{row}\n" for row in rows))
        write_text(folder / YOLO_SCORED / file_name(name), "".join(scored))

    yield write


_WRITERS = {"coco": _coco, "visdrone": _visdrone, "yolo": _yolo}
RESULT_FORMATS = tuple(_WRITERS)


def check_result_format(format: str, classes: Sequence[str]) -> None:
    """Refuses a format that could hold none of the model's classes."""
    if format == "visdrone":
        visdrone.class_numbers(classes)


@contextmanager
def result_writer(
    format: str, out: Path, classes: Sequence[str], names: Sequence[str] = ()
) -> Iterator[Write]:
    """Fills the folder `out/FORMAT`, which appears once the block has finished.

    `names` are the images to come, as far as they are known: if their stems differ, those name the files.
    """
    check_result_format(format, classes)
    with staged(out) as scratch:
        (scratch / format).mkdir()
        with _WRITERS[format](scratch / format, classes, names) as write:
            yield write


def _text_files(names: Sequence[str]) -> Callable[[str], str]:
    stems = bare_stems(names)
    return lambda name: f"{stems.get(name) or PurePosixPath(name).with_suffix('')}.txt"
