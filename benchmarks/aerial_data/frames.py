"""Made frames: tiles of one kind, joined to VisDrone's size and saved in its format."""

import cv2
import numpy as np
from lots import lot
from streets import YARDSTICKS, street

from skyspeck.core.boxes import area, centres, sizes
from skyspeck.media.photo import read_photo, save_photo
from skyspeck.training.batch import Tile
from skyspeck.training.warping import warped

FRAME = np.array([1392, 1044])
IGNORED = "ignored"
LEAST_YARDSTICKS = 4


def ground_tile(ground, size, rng, with_cars=True):
    car = ground.classes.index("car")
    sample = rng.choice([sample for sample in ground.samples if with_cars or car not in sample.class_ids])
    pixels = cv2.resize(read_photo(sample.image), size.tolist(), interpolation=cv2.INTER_AREA)
    boxes = sample.boxes[sample.class_ids == car] * np.tile(size / (sample.width, sample.height), 2)
    return pixels, boxes, ["car"] * len(boxes)


def lot_tile(ground, size, rng):
    return lot(ground_tile(ground, size, rng, with_cars=False)[0], rng)


def street_tile(streets, size, rng):
    while True:
        sample = rng.choice([sample for sample in streets.samples if len(sample.boxes)])
        extent = np.array([sample.width, sample.height])
        zoom = FRAME[0] / sample.width * rng.uniform(0.75, 1.2)
        centre = centres(rng.choice(sample.boxes)).clip(size / zoom / 2, extent - size / zoom / 2)
        whole = Tile(read_photo(sample.image), sample.boxes, sample.class_ids, sample.ignored)
        tile = warped(whole, zoom * np.eye(2), centre, size)
        labels = [streets.classes[class_id] for class_id in tile.class_ids] + [IGNORED] * len(tile.ignored)
        if sum(label in YARDSTICKS for label in labels) >= LEAST_YARDSTICKS:
            return street(tile.pixels, np.vstack([tile.boxes, tile.ignored]), labels, rng)


def write_frame(make_tile, across, folder, classes, number):
    size, rng = FRAME // across, np.random.default_rng(number)
    pictures, boxes, labels = zip(*(make_tile(size, rng) for _ in range(across**2)), strict=True)
    rows = [np.hstack(pictures[first : first + across]) for first in range(0, across**2, across)]
    save_photo(folder / "images" / f"made{number:03}.jpg", np.vstack(rows))
    corners = [size * (place % across, place // across) for place in range(across**2)]
    boxes = np.concatenate([part + np.tile(corner, 2) for part, corner in zip(boxes, corners, strict=True)])
    numbers = np.array([(IGNORED, *classes).index(label) for part in labels for label in part])
    table = np.column_stack([boxes[:, :2].round(), sizes(boxes.round()), numbers > 0, numbers])
    table = table[area(boxes.round()) > 0]
    np.savetxt(folder / "annotations" / f"made{number:03}.txt", table, "%d,%d,%d,%d,%d,%d,0,0")
