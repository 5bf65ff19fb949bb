"""Gather the training data of `aerial`: VisDrone's streets, open ground, and rendered objects on both.

python benchmarks/aerial_data VisDrone2019-DET-train "Aerial Maritime.v9-tiled.voc" OUT

A tenth of VisDrone's images, split by clip, becomes OUT/val and lends nothing to OUT/train. Aerial Maritime's
training tiles show water, trees, rocks and roofs; only their cars keep a label. Tiles of each kind are joined
into frames of VisDrone's size.
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from lots import lot
from streets import YARDSTICKS, street

from skyspeck.core.boxes import area, centres, sizes
from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.split import split_by_clip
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


def main(visdrone, maritime, out):
    streets, held_out = split_by_clip(load_dataset(visdrone))
    for part in (streets, held_out):
        for kind in ("images", "annotations"):
            (out / part.split / kind).mkdir(parents=True)
        for sample in part.samples:
            shutil.copyfile(sample.image, out / part.split / "images" / sample.image.name)
            labels = Path("annotations", f"{sample.image.stem}.txt")
            shutil.copyfile(visdrone / labels, out / part.split / labels)

    ground, first = load_dataset(maritime, prefer="train"), 0
    # What makes a tile, tiles along each side of a frame, and frames. The whole set still fits in memory.
    kinds = [
        (partial(ground_tile, ground), 2, 40),  # about 5 cm a pixel
        (partial(ground_tile, ground), 3, 40),  # and 7
        (partial(lot_tile, ground), 2, 110),
        (partial(street_tile, streets), 2, 30),
    ]
    with ProcessPoolExecutor() as pool:
        for make_tile, across, count in kinds:
            write = partial(write_frame, make_tile, across, out / "train", streets.classes)
            list(pool.map(write, range(first, first := first + count), chunksize=5))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
