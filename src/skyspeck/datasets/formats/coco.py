"""COCO: one JSON index of images, categories and annotations."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.labels import Label, Labels, UnreadableFile, bounds, flag, numbers, quoted


@dataclass(frozen=True)
class Index:
    categories: dict[str, str]  # id to name, in the order of the ids
    images: list[tuple[str, Labels]]  # file name and labels, in the order of the ids, as pycocotools scores
    problems: list[Problem]


def identifier(value: Any) -> str:
    """An id as text, so that 7, 7.0 and "7" agree."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def parse_index(path: Path, content: Any) -> Index:
    if not isinstance(content, dict):
        raise UnreadableFile(path, None, "expected a COCO index with images, annotations and categories")
    annotations = _records(path, content, "annotation" if "annotation" in content else "annotations")
    categories = _categories(path, _records(path, content, "categories"), annotations)
    images: dict[str, tuple[str, Labels]] = {}
    for image in sorted(_records(path, content, "images"), key=_by_id):
        name, key = image.get("file_name") or image.get("filename"), identifier(image.get("id"))
        if not isinstance(name, str) or not isinstance(image.get("id"), int | float | str):
            raise UnreadableFile(path, None, f"the image {quoted(image)} needs an id and a file_name")
        if key in images:
            raise UnreadableFile(path, None, f"two images have the id {quoted(image['id'])}")
        images[key] = name.strip(), Labels(path, size=_size(image), image_id=image["id"])
    strays = Labels(path)
    parse = partial(_label, categories=categories)
    for number, annotation in enumerate(annotations, start=1):
        place, key = f"annotation {annotation.get('id', number)}", identifier(annotation.get("image_id"))
        if key in images:
            images[key][1].extend([(place, annotation)], parse)
        elif annotation.get("image_id") is None:
            strays.report("unreadable label", place, "it has no image_id", "fatal")
        else:
            strays.report("label without an image", place, f"no image has the id {quoted(key)}; left out")
    return Index(categories, list(images.values()), strays.problems)


def _label(annotation: dict[str, Any], categories: dict[str, str]) -> Label:
    category = identifier(annotation.get("category_id"))
    if category not in categories:
        raise ValueError(
            f"category_id {quoted(category)} is not among the ids {quoted(', '.join(categories))}"
        )
    box, outlines = annotation.get("bbox"), annotation.get("segmentation")
    if isinstance(box, list) and len(box) == 4:
        left, top, width, height = numbers(box)
        corners = [left, top, left + width, top + height]
    elif not box and isinstance(outlines, list) and outlines and all(map(_is_polygon, outlines)):
        corners = bounds(numbers([value for outline in outlines for value in outline]))
    else:
        raise ValueError(f"expected a bbox of left, top, width, height, not {quoted(box)}")
    score, crowd = annotation.get("score"), annotation.get("iscrowd")
    score = None if score is None else numbers([score])[0]
    return Label(corners, categories[category], False, bool(crowd) and flag(crowd), score)


def _is_polygon(outline: Any) -> bool:
    return isinstance(outline, list) and len(outline) >= 4 and len(outline) % 2 == 0


def _records(path: Path, content: dict[str, Any], key: str) -> list[dict[str, Any]]:
    records = content.get(key)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise UnreadableFile(path, None, f'a COCO index needs "{key}", a list of objects')
    return records


def _categories(
    path: Path, records: list[dict[str, Any]], annotations: list[dict[str, Any]]
) -> dict[str, str]:
    used = {identifier(annotation.get("category_id")) for annotation in annotations}
    parents = {str(record.get("supercategory")) for record in records}
    categories: dict[str, str] = {}
    for record in sorted(records, key=_by_id):
        key, name = identifier(record.get("id")), record.get("name")
        if record.get("id") is None or not isinstance(name, str | int) or not (name := str(name).strip()):
            raise UnreadableFile(path, None, f"the category {quoted(record)} needs an id and a name")
        if categories.get(key, name) != name:
            raise UnreadableFile(path, None, f"two categories have the id {quoted(key)}")
        # Roboflow puts the project's name first, as a parent of the real classes.
        if key in used or name not in parents or record.get("supercategory") != "none":
            categories[key] = name
    return categories


def _by_id(record: dict[str, Any]) -> tuple[bool, int, str]:
    key = identifier(record.get("id"))
    return isinstance(record.get("id"), str), 0 if isinstance(record.get("id"), str) else len(key), key


def _size(image: dict[str, Any]) -> list[float] | None:
    try:
        return numbers([image.get("width"), image.get("height")])
    except ValueError:  # the image itself knows its size
        return None
