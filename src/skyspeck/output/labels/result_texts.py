"""Results in text files: one for each image (VisDrone, YOLO) or for each class (DOTA, VOC)."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.formats.labels import (
    INDEX_FILE_LIMIT,
    Label,
    Labels,
    bounds,
    numbers,
    quoted,
    read_lines,
)
from skyspeck.datasets.formats.visdrone import read_visdrone
from skyspeck.datasets.formats.yolo import Description, find_description, read_yolo

log = logging.getLogger(__name__)

CLASS_FILE = re.compile(r"(?:task[12]|comp\d_det_[a-z]+)_(.+)", re.IGNORECASE)  # DOTA's and VOC's submissions


class Rows(NamedTuple):
    """One image's results, as columns: there may be millions of rows in all."""

    boxes: np.ndarray  # [N, 4] xyxy
    scores: np.ndarray  # [N] NaN where the file gives none
    names: Sequence[str]  # [N] classes
    fractions: bool = False  # boxes are fractions of the image's sides

    @classmethod
    def of(cls, labels: Labels) -> "Rows":
        if labels.problems:
            raise SkyspeckError(str(labels.problems[0]))
        scores = np.array([row.score for row in labels.rows], float)
        return cls(labels.boxes(), scores, [row.name for row in labels.rows], labels.fractions)


Named = dict[str, Rows]  # by the name that the results give the image


def per_image(path: Path, formats: dict[str | None, list[Path]], dataset: Dataset) -> Named:
    """VisDrone or YOLO. YOLO's numbers follow the class list beside the files, or else the data's order."""
    folder = path if path.is_dir() else path.parent
    read: Callable[[Path], Labels] = read_visdrone
    if "visdrone" not in formats:
        description = find_description([folder, folder.absolute().parent])
        if not description.names:
            own = (
                dataset.class_numbers if dataset.format == "yolo" else assumed_numbers(path, dataset, first=0)
            )
            description = Description("the data's classes", {float(number): name for number, name in own})
        read = partial(read_yolo, description=description)
    stems = {sample.image.stem for sample in dataset.samples}
    files = formats.get("visdrone") or formats.get("yolo", [])
    files = files + [file for file in formats.get(None, []) if file.stem in stems]
    if not files:
        raise SkyspeckError(f"no file in {path} is a result for these images")
    return {file.relative_to(folder).with_suffix("").as_posix(): Rows.of(read(file)) for file in files}


def per_class(files: list[Path]) -> Named:
    """Rows of `image score` and then a box or four corners, in one file for each class."""
    named: dict[str, Labels] = {}
    for file in files:
        parse = partial(_class_file_label, name=CLASS_FILE.sub(r"\1", file.stem))
        for number, line in read_lines(file, limit=INDEX_FILE_LIMIT):
            fields = line.split()
            labels = named.get(fields[0]) or named.setdefault(fields[0], Labels(file))
            labels.file = file
            labels.extend([(number, fields)], parse)
    return {image: Rows.of(labels) for image, labels in named.items()}


def _class_file_label(fields: list[str], name: str) -> Label:
    if len(fields) not in (6, 10):
        raise ValueError(f"expected image score xmin ymin xmax ymax, not {quoted(' '.join(fields))}")
    score, *points = numbers(fields[1:])
    return Label(bounds(points), name, score=score)


def assumed_numbers(path: Path, dataset: Dataset, first: int) -> list[tuple[str, str]]:
    """Numbers for the data's classes in their order, for results that name none."""
    numbered = [(str(number), name) for number, name in enumerate(dataset.classes, start=first)]
    log.warning("%s names no classes; taking %s", path, ", ".join(map(" as ".join, numbered)))
    return numbered
