"""From what a label file says to a sample: labels checked against their image."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import ExifTags

from skyspeck.core.boxes import area, centres, intersection
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import EVERY_CLASS, Sample
from skyspeck.datasets.formats.labels import Labels
from skyspeck.media.orientation import swaps_sides, upright_boxes
from skyspeck.media.photo import open_photo

EDGE_TOLERANCE = 1.0  # pixels by which a box may pass the edge unremarked: some tools count from 1
NO_CLASS = -2  # the id of VisDrone's "others"


def build_sample(
    image: Path, size: tuple[int, int], labels: Labels, class_ids: Mapping[str, int], classes: int
) -> Sample:
    """Adds what it finds wrong to `labels.problems`. A name whose id is `EVERY_CLASS` marks a region."""
    rows = labels.rows
    boxes = rows.boxes * (size * 2) if labels.fractions else _fitted(rows.boxes, image, size, labels)
    ids = np.fromiter(map(class_ids.__getitem__, rows.names), np.int64, len(boxes))
    region, unscored = rows.crowd | (ids == EVERY_CLASS), ids == NO_CLASS
    usable = _usable(boxes, ids, size, labels)
    objects, regions = usable & ~region & ~unscored, usable & region
    ignored, crowd_ids = _regions(boxes[regions], ids[regions], classes)
    return Sample(
        image,
        *size,
        boxes[objects],
        ids[objects],
        rows.difficult[objects],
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
    table, repeated = np.column_stack([boxes, ids]), np.zeros(len(ids), bool)
    order = np.lexsort(table.T)
    repeated[order[1:]] = (table[order[1:]] == table[order[:-1]]).all(axis=1)
    faults = (
        ("box without area", flat, "left out"),
        ("box outside the image", ~usable & ~flat, "left out"),
        ("box past the edge", usable & (overhang > EDGE_TOLERANCE), "kept"),
        ("repeated box", usable & repeated, "kept, as the official scorers count it"),
    )
    for kind, rows, outcome in faults:
        for row in rows.nonzero()[0]:
            corners = ", ".join(f"{value:g}" for value in boxes[row].round(1))
            labels.report(
                kind, int(labels.rows.places[row]), f"({corners}) in {size[0]}x{size[1]}; {outcome}"
            )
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
    if fit_stated and (height, width) == size and swaps_sides(orientation := _orientation(image)):
        labels.report(
            "labels not upright", None, f"{sizes} once its EXIF turns it; the boxes were turned too"
        )
        return upright_boxes(boxes, size, orientation)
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
