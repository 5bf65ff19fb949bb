"""Would it pay to skip the windows in which a cheap first look sees nothing?

    python benchmarks/empty_windows.py DATA [--model M] [--images N]

The first look is the same network at a half or a quarter of the scale. A window is kept if any box there
reaches the gate. Boxes of the full look stand in for those of the kept windows, which flatters the idea:
real windows would also pay for their overlap. A lone person is under 16 pixels, found by the full look, and
48 pixels from any other label. On empty ground, only a box of the first look at that spot would keep the
window.
"""

import argparse
import itertools

import numpy as np

from skyspeck import Detector
from skyspeck.core.boxes import centres, iou, object_sizes
from skyspeck.datasets.load import load_dataset
from skyspeck.runtime.models import open_model
from skyspeck.scoring.predict import SCORING_CONF, detect_dataset
from skyspeck.scoring.score import score

WINDOW = 256
PEOPLE = ("pedestrian", "people", "person")


def window_of(boxes):
    columns, rows = (centres(boxes) // WINDOW).astype(int).T
    return rows * 1000 + columns


def distances(boxes, others):
    return np.linalg.norm(centres(boxes)[:, None] - centres(others), axis=2)


def lone_people(sample, found):
    alone = (distances(sample.boxes, sample.boxes) < 48).sum(axis=1) == 1
    people = np.isin(np.array(dataset.classes)[sample.class_ids], PEOPLE) & (object_sizes(sample.boxes) < 16)
    boxes = sample.boxes[alone & people]
    return boxes[(iou(boxes[:, None], found.boxes[found.scores >= runner.card.threshold]) > 0.3).any(axis=1)]


def kept_share(sample, windows):
    rows, columns = np.divmod(np.unique(windows), 1000)
    sides = np.array([sample.width - columns * WINDOW, sample.height - rows * WINDOW]).clip(0, WINDOW)
    return sides.prod(axis=0).sum() / (sample.width * sample.height)


def report(name, results, work, noticed):
    lone = sum((distances(*pair) < 24).any(axis=1).sum() for pair in zip(people, noticed, strict=True))
    print(f"| {name} | {work:.2f} | {100 * score(dataset, results).ap:.2f} | {lone} |")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data")
parser.add_argument("--model", default="aerial")
parser.add_argument("--images", type=int, default=10**9, help="an even sample of this many")
options = parser.parse_args()
dataset = load_dataset(options.data, prefer="val").evenly(options.images)
runner = open_model(options.model)
looks = {
    scale: detect_dataset(Detector(runner, conf=SCORING_CONF, scale=scale), dataset)
    for scale in (1, 0.5, 0.25)
}

people = list(map(lone_people, dataset.samples, looks[1], strict=True))

print("| first look | work | AP | lone small people noticed |\n|---|---|---|---|")
report("none", looks[1], 1, people)
for scale, gate in itertools.product((0.5, 0.25), (0.01, 0.03, 0.1)):
    noticed = [first.boxes[first.scores >= gate] for first in looks[scale]]
    kept = list(map(window_of, noticed))
    results = [full[np.isin(window_of(full.boxes), each)] for full, each in zip(looks[1], kept, strict=True)]
    work = scale**2 + np.mean(list(map(kept_share, dataset.samples, kept, strict=True)))
    report(f"at scale {scale}, any score from {gate}", results, work, noticed)
