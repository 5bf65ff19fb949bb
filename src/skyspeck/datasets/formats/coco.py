"""COCO: one JSON index of images, categories and annotations."""

import itertools
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.files import UnreadableFile, read_json
from skyspeck.datasets.formats.labels import (
    MOST_FAULTS,
    NO_ROWS,
    NUMBER_LIMIT,
    Labels,
    Rows,
    bounds,
    numbers,
    quoted,
)

Id = int | float | str


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    filename: str | None = None  # as HIT-UAV spells it
    width: Any = None
    height: Any = None


class Category(msgspec.Struct, gc=False):
    id: Id
    name: str | int
    supercategory: Any = None


class Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: list[float] | None = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")  # most of a file, and parsed only where there is no bbox
    iscrowd: bool | float | None = None
    score: float | None = None


class Document(msgspec.Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation] | None = None
    annotation: list[Annotation] | None = None  # as HIT-UAV spells it


@dataclass(frozen=True)
class Index:
    categories: dict[str, str]  # id to name, in the order of the ids
    images: list[tuple[str, Labels]]  # file name and labels, in the order of the ids, as pycocotools scores
    problems: list[Problem]


@lru_cache(1 << 16)
def identifier(value: Id | None) -> str:
    """An id as text, so that 7, 7.0 and "7" agree."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def corner_boxes(bboxes: list[Any]) -> np.ndarray:
    """Rows of left, top, width and height as xyxy. NaN where a number is not usable."""
    boxes = np.fromiter(itertools.chain.from_iterable(bboxes), float, 4 * len(bboxes)).reshape(-1, 4)
    boxes[~(np.abs(boxes) < NUMBER_LIMIT)] = np.nan
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def is_index(path: Path) -> bool:
    keys = read_json(path, dict[str, msgspec.Raw] | list[msgspec.Raw], "a JSON object")
    return isinstance(keys, dict) and "images" in keys


def parse_index(path: Path, document: Document) -> Index:
    annotations = document.annotations if document.annotation is None else document.annotation
    if annotations is None:
        raise UnreadableFile(path, None, 'a COCO index needs "annotations", a list of objects')
    category_ids = [identifier(each.category_id) for each in annotations]
    categories = _categories(path, document.categories, set(category_ids))
    rows = Rows.of(
        corner_boxes([each.bbox if len(each.bbox or ()) == 4 else _outlined(each) for each in annotations]),
        [categories.get(key, "") for key in category_ids],
        [each.score for each in annotations],
        crowd=[each.iscrowd for each in annotations],
        places=np.arange(len(annotations)) + 1,
    )
    whole = Labels(path, counted_in="annotation")
    sound = np.isfinite(rows.boxes).all(axis=1) & (rows.names != "") & ~np.isinf(rows.scores)
    for row in np.flatnonzero(~sound)[:MOST_FAULTS].tolist():
        whole.report("unreadable label", row + 1, _fault(annotations[row], categories), "fatal")
    owners = [identifier(each.image_id) for each in itertools.compress(annotations, sound.tolist())]
    by_image = rows.take(sound).grouped(owners)

    images: dict[str, tuple[str, Labels]] = {}
    for image in sorted(document.images, key=_by_id):
        name, key = image.file_name or image.filename, identifier(image.id)
        if not name:
            raise UnreadableFile(path, None, f"the image with the id {quoted(image.id)} has no file_name")
        if key in images:
            raise UnreadableFile(path, None, f"two images have the id {quoted(image.id)}")
        own, image_id = by_image.pop(key, NO_ROWS), image.id if isinstance(image.id, int) else key
        labels = Labels(path, own, size=_size(image), image_id=image_id, counted_in=whole.counted_in)
        images[key] = name.strip(), labels
    for key, strays in by_image.items():
        for place in strays.places.tolist():
            whole.report("label without an image", place, f"no image has the id {quoted(key)}; left out")
    return Index(categories, list(images.values()), whole.problems)


def _outlined(annotation: Annotation) -> list[float]:
    """The bbox around the polygons of an annotation that has none; NaN if there are none either."""
    try:
        outlines = msgspec.json.decode(annotation.segmentation, type=list[list[float]])
    except ValueError:
        outlines = []
    if annotation.bbox or not outlines or any(len(each) < 4 or len(each) % 2 for each in outlines):
        return [np.nan] * 4
    left, top, right, bottom = bounds([value for outline in outlines for value in outline])
    return [left, top, right - left, bottom - top]


def _fault(annotation: Annotation, categories: dict[str, str]) -> str:
    if (key := identifier(annotation.category_id)) not in categories:
        return f"category_id {quoted(key)} is not among the ids {quoted(', '.join(categories))}"
    if np.isinf(annotation.score or 0):
        return f"the score {annotation.score} is not a usable number"
    return f"expected a bbox of left, top, width, height, not {quoted(annotation.bbox)}"


def _categories(path: Path, records: list[Category], used: set[str]) -> dict[str, str]:
    parents = {str(record.supercategory) for record in records}
    categories: dict[str, str] = {}
    for record in sorted(records, key=_by_id):
        key, name = identifier(record.id), str(record.name).strip()
        if not name:
            raise UnreadableFile(path, None, f"the category with the id {quoted(key)} has no name")
        if categories.get(key, name) != name:
            raise UnreadableFile(path, None, f"two categories have the id {quoted(key)}")
        # Roboflow puts the project's name first, as a parent of the real classes.
        if key in used or name not in parents or record.supercategory != "none":
            categories[key] = name
    return categories


def _by_id(record: Image | Category) -> tuple[bool, Id]:
    return isinstance(record.id, str), record.id


def _size(image: Image) -> list[float] | None:
    try:
        return numbers([image.width, image.height])
    except ValueError:  # the image itself knows its size
        return None
