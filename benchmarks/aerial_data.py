"""Gather the training data of `aerial`: VisDrone's streets, and open ground seen straight down.

python benchmarks/aerial_data.py VisDrone2019-DET-train "Aerial Maritime.v9-tiled.voc" OUT

A tenth of VisDrone's images, split by clip, becomes OUT/val. Aerial Maritime's training tiles show water,
trees, rocks and roofs. They are joined into frames of VisDrone's size, and only their cars keep a label.
"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np

from skyspeck.core.boxes import sizes
from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.split import split_by_clip
from skyspeck.media.photo import read_photo, save_photo

FRAME = np.array([1392, 1044])
TILES_ACROSS = (2, 3)  # about 5 and 7 cm a pixel
VISDRONE_CAR = 4


def joined(samples, across, car):
    """One frame of `across` by `across` tiles, and the boxes of its cars."""
    size, rows, boxes = FRAME // across, [], []
    for place, sample in enumerate(samples):
        rows.append(cv2.resize(read_photo(sample.image), size.tolist(), interpolation=cv2.INTER_AREA))
        gain, corner = size / (sample.width, sample.height), size * (place % across, place // across)
        boxes.append(sample.boxes[sample.class_ids == car] * np.tile(gain, 2) + np.tile(corner, 2))
    pixels = np.vstack([np.hstack(rows[first : first + across]) for first in range(0, len(rows), across)])
    return pixels, np.concatenate(boxes)


def main(visdrone, maritime, out):
    for part in split_by_clip(load_dataset(visdrone)):
        for kind in ("images", "annotations"):
            (out / part.split / kind).mkdir(parents=True)
        for sample in part.samples:
            shutil.copyfile(sample.image, out / part.split / "images" / sample.image.name)
            labels = Path("annotations", f"{sample.image.stem}.txt")
            shutil.copyfile(visdrone / labels, out / part.split / labels)

    ground, rng = load_dataset(maritime, prefer="train"), np.random.default_rng(0)
    for across in TILES_ACROSS:
        order = rng.permutation(len(ground.samples))
        for number, group in enumerate(order[: len(order) // across**2 * across**2].reshape(-1, across**2)):
            pixels, cars = joined(
                [ground.samples[index] for index in group], across, ground.classes.index("car")
            )
            name = f"ground{across}_{number:03}"
            save_photo(out / "train" / "images" / f"{name}.jpg", pixels)
            rows = np.column_stack([cars[:, :2], sizes(cars)]).round()
            np.savetxt(
                out / "train" / "annotations" / f"{name}.txt", rows, f"%d,%d,%d,%d,1,{VISDRONE_CAR},0,0"
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
