"""Gather the training data of `aerial`: VisDrone's streets, open ground, and rendered views from above.

python benchmarks/aerial_data VisDrone2019-DET-train "Aerial Maritime.v9-tiled.voc" OUT

A tenth of VisDrone's images, split by clip, becomes OUT/val. Aerial Maritime's training tiles show water,
trees, rocks and roofs. They are joined into frames of VisDrone's size, and only their cars keep a label.
Those without a car are also the ground under the rendered scenes.
"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from scenes import render

from skyspeck.core.boxes import sizes
from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.split import split_by_clip
from skyspeck.media.photo import read_photo, save_photo

FRAME = np.array([1392, 1044])
TILES_ACROSS = (2, 3)  # about 5 and 7 cm a pixel
RENDERED_FRAMES = 100  # of four scenes each
VISDRONE_CLASSES = {
    "pedestrian": 1,
    "car": 4,
    "van": 5,
    "truck": 6,
    "tricycle": 7,
    "awning-tricycle": 8,
    "bus": 9,
    "motor": 10,
}


def ground_tile(sample, across, car):
    """The pixels, boxes and labels of a tile, of which `across` by `across` fill a frame."""
    size = FRAME // across
    pixels = cv2.resize(read_photo(sample.image), size.tolist(), interpolation=cv2.INTER_AREA)
    boxes = sample.boxes[sample.class_ids == car] * np.tile(size / (sample.width, sample.height), 2)
    return pixels, boxes, ["car"] * len(boxes)


def write_frame(tiles, across, folder, name):
    pictures, boxes, labels = zip(*tiles, strict=True)
    rows = [np.hstack(pictures[first : first + across]) for first in range(0, len(tiles), across)]
    save_photo(folder / "images" / f"{name}.jpg", np.vstack(rows))
    corners = [FRAME // across * (place % across, place // across) for place in range(len(tiles))]
    boxes = np.concatenate([part + np.tile(corner, 2) for part, corner in zip(boxes, corners, strict=True)])
    numbers = [VISDRONE_CLASSES[label] for part in labels for label in part]
    table = np.column_stack([boxes[:, :2], sizes(boxes), numbers]).round()
    np.savetxt(folder / "annotations" / f"{name}.txt", table, "%d,%d,%d,%d,1,%d,0,0")


def main(visdrone, maritime, out):
    for part in split_by_clip(load_dataset(visdrone)):
        for kind in ("images", "annotations"):
            (out / part.split / kind).mkdir(parents=True)
        for sample in part.samples:
            shutil.copyfile(sample.image, out / part.split / "images" / sample.image.name)
            labels = Path("annotations", f"{sample.image.stem}.txt")
            shutil.copyfile(visdrone / labels, out / part.split / labels)

    ground, rng = load_dataset(maritime, prefer="train"), np.random.default_rng(0)
    car = ground.classes.index("car")
    for across in TILES_ACROSS:
        order = rng.permutation(len(ground.samples))
        for number, group in enumerate(order[: len(order) // across**2 * across**2].reshape(-1, across**2)):
            tiles = [ground_tile(ground.samples[index], across, car) for index in group]
            write_frame(tiles, across, out / "train", f"ground{across}_{number:03}")

    empty = [sample for sample in ground.samples if car not in sample.class_ids]
    for number in range(RENDERED_FRAMES):
        tiles = [render(ground_tile(sample, 2, car)[0], rng) for sample in rng.choice(empty, 4)]
        write_frame(tiles, 2, out / "train", f"rendered_{number:03}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
