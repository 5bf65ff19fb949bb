"""From what a label file says to a sample: labels checked against their image."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags

from skyspeck.core.boxes import area, centres, intersection
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import EVERY_CLASS, Sample, class_key
from skyspeck.datasets.formats.labels import UNSCORED, Labels
from skyspeck.media.photo import open_photo

EDGE_TOLERANCE = 1.0  # pixels by which a box may pass the edge unremarked: some tools count from 1


@cache
def names_a_region(name: str) -> bool:
    """Whether this class marks a place to ignore, as HIT-UAV's DontCare does."""
    word = class_key(name).replace(" ", "").replace("'", "").removesuffix("s")
    return word in ("dontcare", "ignore", "ignored", "ignoreregion", "ignoredregion")


def build_sample(image: Path, size: tuple[int, int], labels: Labels, class_ids: Mapping[str, int]) -> Sample:
    """Adds what it finds wrong to `labels.problems`."""
    boxes = labels.boxes() * (size * 2) if labels.fractions else _fitted(labels.boxes(), image, size, labels)
    ids = np.array([class_ids.get(row.name, EVERY_CLASS) for row in labels.rows], np.int64)
    difficult = np.array([row.difficult for row in labels.rows], bool)
    region = np.array([row.crowd or names_a_region(row.name) for row in labels.rows], bool)
    unscored = np.array([row.name == UNSCORED for row in labels.rows], bool)
    usable = _usable(boxes, ids, size, labels)
    objects, regions = usable & ~region & ~unscored, usable & region
    ignored, crowd_ids = _regions(boxes[regions], ids[regions], len(set(class_ids.values())))
    return Sample(
        image,
        *size,
        boxes[objects],
        ids[objects],
        difficult[objects],
        ignored,
        crowd_ids,
        labels.image_id,
        int(unscored.sum()),
    )


def _usable(boxes: np.ndarray, ids: np.ndarray, size: tuple[int, int], labels: Labels) -> np.ndarray:
    frame = np.array([0, 0, *size], float)
    flat = area(boxes) == 0
    usable = intersection(boxes, frame) > 0
    overhang = np.maximum(-boxes[:, :2], boxes[:, 2:] - size).max(axis=1)
    first: dict[tuple[float, ...], int] = {}
    keys = map(tuple, np.column_stack([boxes, ids]).tolist())
    repeated = np.array([first.setdefault(key, row) != row for row, key in enumerate(keys)], bool)
    faults = (
        ("box without area", flat, "left out"),
        ("box outside the image", ~usable & ~flat, "left out"),
        ("box past the edge", usable & (overhang > EDGE_TOLERANCE), "kept"),
        ("repeated box", usable & repeated, "kept, as the official scorers count it"),
    )
    for kind, rows, outcome in faults:
        for row in rows.nonzero()[0]:
            corners = ", ".join(f"{value:g}" for value in boxes[row].round(1))
            labels.report(kind, labels.places[row], f"({corners}) in {size[0]}x{size[1]}; {outcome}")
    return usable


def _regions(boxes: np.ndarray, ids: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray | None]:
    """A crowd that is repeated for every class becomes one region that hides all."""
    if (ids == EVERY_CLASS).all():
        return boxes, None
    hidden: dict[tuple[float, ...], set[int]] = {}
    for box, class_id in zip(boxes.tolist(), ids.tolist(), strict=True):
        hidden.setdefault(tuple(box), set()).add(class_id)
    rows = [
        (box, each) for box, all in hidden.items() for each in ([EVERY_CLASS] if len(all) == classes else all)
    ]
    return np.array([box for box, _ in rows]), np.array([class_id for _, class_id in rows])


def _fitted(boxes: np.ndarray, image: Path, size: tuple[int, int], labels: Labels) -> np.ndarray:
    """Boxes in the upright image, where the labels state another size than it has."""
    if labels.size is None or tuple(labels.size) == size or not min(labels.size) > 0:
        return boxes
    width, height = labels.size
    sizes = f"the labels say {width:g}x{height:g}, but {image.name} is {size[0]}x{size[1]}"
    fit_stated = (boxes[:, 2:] <= np.add(labels.size, EDGE_TOLERANCE)).all()
    if fit_stated and (height, width) == size and (orientation := _orientation(image)) in (5, 6, 7, 8):
        labels.report(
            "labels not upright", None, f"{sizes} once its EXIF turns it; the boxes were turned too"
        )
        turned = boxes[:, [1, 0, 3, 2]]
        if orientation in (6, 7):
            turned[:, [0, 2]] = size[0] - turned[:, [2, 0]]
        if orientation in (7, 8):
            turned[:, [1, 3]] = size[1] - turned[:, [3, 1]]
        return turned
    if fit_stated and (centres(boxes) > size).any():
        labels.report("wrong size", None, f"{sizes}: was it resized or turned after labelling?", "fatal")
    else:
        labels.report("wrong size", None, f"{sizes}; the image's size is used")
    return boxes


def _orientation(image: Path) -> int:
    try:
        with open_photo(image) as opened:
            return opened.getexif().get(ExifTags.Base.Orientation, 1)
    except SkyspeckError:  # a raster, which has no such tag
        return 1
