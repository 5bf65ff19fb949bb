"""What windows, seams and the choice of scale cost in accuracy.

    python benchmarks/scale_accuracy.py DATA [--model M] [--images N] [--only WORDS]

DATA is a labelled set, such as VisDrone2019-DET-val. The protocol is coco, with detections from 0.01 up.
"""

import argparse
from dataclasses import replace

import cv2
import numpy as np

from skyspeck import Detector
from skyspeck.datasets.load import load_dataset
from skyspeck.media.photo import read_photo
from skyspeck.media.resizing import rescale
from skyspeck.runtime.models import open_model
from skyspeck.scoring.predict import SCORING_CONF
from skyspeck.scoring.score import score


class Metered:
    """Counts the pixels that a runner is given. With a `size`, it takes only windows of that size."""

    def __init__(self, runner, size=None):
        self.runner, self.card, self.size, self.pixels = runner, runner.card, size, 0

    def __call__(self, images):
        self.pixels += images[..., 0].size
        return self.runner(images)


def resized(path, factor):
    pixels = read_photo(path)
    if factor > 1:
        return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    return rescale(pixels, factor)


def measure(runner, dataset, scale="auto", window=None, factor=1):
    metered = Metered(runner, window and (window, window))
    detector = Detector(metered, conf=SCORING_CONF, scale=scale)
    outcomes = detector.stream(resized(sample.image, factor) for sample in dataset.samples)
    found = [replace(each.found, boxes=each.found.boxes / np.float32(factor)) for each in outcomes]
    return score(dataset, found), metered.pixels / sum(each.width * each.height for each in dataset.samples)


CASES = {
    "defaults": {},
    "`--scale thorough`": {"scale": "thorough"},
    "photos enlarged 3x, defaults": {"factor": 3},
    "photos halved, defaults": {"factor": 0.5},
    "`--scale 1`, whole frames": {"scale": 1},
    "`--scale 1`, windows of 512 pixels": {"scale": 1, "window": 512},
    "`--scale 1`, windows of 320 pixels": {"scale": 1, "window": 320},
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data")
parser.add_argument("--model", default="aerial")
parser.add_argument("--device", default="auto")
parser.add_argument("--images", type=int, default=10**9, help="an even sample of this many")
parser.add_argument("--only", default="", help="the cases whose names hold these words")
options = parser.parse_args()
dataset = load_dataset(options.data, prefer="val").evenly(options.images)
runner = open_model(options.model, options.device)
print("| case | AP | AP50 | pixels seen, per original pixel |\n|---|---|---|---|")
for name in (name for name in CASES if options.only in name):
    result, work = measure(runner, dataset, **CASES[name])
    print(f"| {name} | {100 * result.ap:.2f} | {100 * result.ap50:.2f} | {work:.2f} |", flush=True)
