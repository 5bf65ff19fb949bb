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

from frames import ground_tile, lot_tile, street_tile, write_frame

from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.split import split_by_clip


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
