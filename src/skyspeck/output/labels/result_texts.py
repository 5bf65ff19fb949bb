"""Results in text files: one for each image (VisDrone, YOLO) or for each class (DOTA, VOC)."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset, Problem
from skyspeck.datasets.formats.files import INDEX_FILE_LIMIT, read_lines
from skyspeck.datasets.formats.labels import Label, Labels, Rows, bounds, numbers, quoted
from skyspeck.datasets.formats.visdrone import read_visdrone
from skyspeck.datasets.formats.yolo import Description, find_description, read_yolo

log = logging.getLogger(__name__)

CLASS_FILE = re.compile(r"(?:task[12]|comp\d_det_[a-z]+)_(.+)", re.IGNORECASE)  # DOTA's and VOC's submissions


Named = dict[str, Labels]  # by the name that the results give the image


def by_image(path: Path, images: Sequence[str], rows: Rows) -> Named:
    return {image: Labels(path, own) for image, own in rows.grouped(images).items()}


def refuse_faults(problems: Iterable[Problem]) -> None:
    if fault := next((problem for problem in problems if problem.effect == "fatal"), None):
        raise SkyspeckError(str(fault))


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
    return {file.relative_to(folder).with_suffix("").as_posix(): read(file) for file in files}


def per_class(files: list[Path]) -> Named:
    """Rows of `image score` and then a box or four corners, in one file for each class."""
    images, parts = [], []
    for file in files:
        lines = read_lines(file, limit=INDEX_FILE_LIMIT)
        labels = Labels(file).parsed(lines, partial(_class_file_label, name=CLASS_FILE.sub(r"\1", file.stem)))
        refuse_faults(labels.problems)
        images += [line.split(maxsplit=1)[0] for _, line in lines]
        parts.append(labels.rows)
    return by_image(files[0].parent, images, Rows(*map(np.concatenate, zip(*parts, strict=True))))


def _class_file_label(line: str, name: str) -> Label:
    fields = line.split()
    if len(fields) not in (6, 10):
        raise ValueError(f"expected image score xmin ymin xmax ymax, not {quoted(line)}")
    score, *points = numbers(fields[1:])
    return Label(bounds(points), name, score=score)


def assumed_numbers(path: Path, dataset: Dataset, first: int) -> list[tuple[str, str]]:
    """Numbers for the data's classes in their order, for results that name none."""
    numbered = [(str(number), name) for number, name in enumerate(dataset.classes, start=first)]
    log.warning("%s names no classes; taking %s", path, ", ".join(map(" as ".join, numbered)))
    return numbered
