"""The share of a training step that goes to data: on DATA, on ten times as much, and on 20-megapixel photos.

    python benchmarks/train_loading.py DATA WORK [--steps 100] [--device cpu]

The large set lists each image ten times. The large photos are each made of a grid of DATA's frames, so their
objects keep their size. Neither fits in memory, so both are decoded as training goes. The first steps, which
fill the memory, are timed apart.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.view import choose_view
from skyspeck.media.photo import read_photo, save_photo
from skyspeck.nn.presets import build_network
from skyspeck.training.feed import Feed
from skyspeck.training.learner import Learner
from skyspeck.training.process import tuned_process
from skyspeck.training.recipe import recipe_for
from skyspeck.training.team import join_team

PHOTO, ACROSS = np.array([5472, 3648]), 4
DISTINCT_PHOTOS, PHOTOS = 8, 400


def large_photo(samples, path):
    cell = PHOTO // ACROSS
    pixels, boxes = np.zeros((*PHOTO[::-1], 3), np.uint8), []
    for place, sample in enumerate(samples):
        left, top = corner = cell * divmod(place, ACROSS)
        pixels[top : top + cell[1], left : left + cell[0]] = cv2.resize(
            read_photo(sample.image), cell.tolist()
        )
        boxes.append(sample.boxes * np.tile(cell / (sample.width, sample.height), 2) + np.tile(corner, 2))
    save_photo(path, pixels)
    class_ids = np.concatenate([sample.class_ids for sample in samples])
    size = dict(zip(("width", "height"), PHOTO.tolist(), strict=True))
    return replace(samples[0], image=path, boxes=np.concatenate(boxes), class_ids=class_ids, **size)


def measure(name, dataset, team, steps):
    recipe = recipe_for("speck-n", None, team.device.type == "cuda")
    learner = Learner(build_network("speck-n", len(dataset.classes)), recipe, team)
    batches, times = Feed(dataset, choose_view(dataset), recipe, team).batches(), []
    for _ in range(2 * steps):
        start = time.perf_counter()
        batch = next(batches)
        loaded = time.perf_counter()
        learner.step(*batch, 0.5)
        times.append((loaded - start, time.perf_counter() - start))
    (filling, _), (waiting, whole) = np.reshape(times, (2, steps, 2)).sum(axis=1)
    print(
        f"{name:28} {waiting / whole:6.1%} of a {1000 * whole / steps:.0f} ms step, "
        f"after {filling:.1f} s of loading in the first {steps} steps",
        flush=True,
    )


def main(data, work, steps, device):
    dataset, rng = load_dataset(data, prefer="train"), np.random.default_rng(0)
    samples = dataset.samples
    grids = rng.integers(len(samples), size=(DISTINCT_PHOTOS, ACROSS**2))
    photos = [large_photo([samples[i] for i in grid], work / f"{n}.jpg") for n, grid in enumerate(grids)]
    sets = {
        f"{len(samples)} images": samples,
        f"{10 * len(samples)} images": 10 * samples,
        f"{PHOTOS} photos of 20 megapixels": tuple(photos) * (PHOTOS // DISTINCT_PHOTOS),
    }
    with join_team(device) as team, tuned_process(team.loaders):
        for name, chosen in sets.items():
            measure(name, replace(dataset, samples=chosen), team, steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--device", default="auto")
    main(**vars(parser.parse_args()))
