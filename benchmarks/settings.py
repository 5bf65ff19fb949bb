"""What each constant of suppression and of the choice of scale is worth, with a given model.

    python benchmarks/settings.py DATA [--model M] [--only NAME,NAME]

DATA is labelled images that the model never trained on, and on which no figure is reported. The network sees
each image once at each scale; every other row reuses its outputs. On 50 images, 0.15 AP is noise.
"""

import argparse
import hashlib
from unittest.mock import patch

from skyspeck import Detector
from skyspeck.core import suppression
from skyspeck.datasets.images import read_image
from skyspeck.datasets.load import load_dataset
from skyspeck.detection import closer, fusion, looks
from skyspeck.runtime.models import open_model
from skyspeck.scoring.score import score

CONF = 0.03  # within 0.1 AP of scoring's own floor, at a third of the rows
TRIALS = {
    suppression: {
        "SAME_CLASS_IOU": (0.55, 0.6),
        "OTHER_CLASS_IOU": (0.5, 0.7),
        "VOTING_IOU": (0.5, 0.7, 0.99),
        "VOTER_SHARE": (0.25, 0.75),
        "SUPPORT_POWER": (0, 0.3, 0.7),
    },
    looks: {
        "VERY_LARGE": (1.5, 2.5, 3, 99),
        "MOSTLY": (0.4, 0.7, 1),
        "HINT_SHARE": (0.5, 1, 1.25),
    },
    closer: {
        "WORK": (0.08, 0.2, 0.3),
        "WIDTH_OVER_HEIGHT": (1, 4),
        "LEAST_DOUBT": (1.5, 5, 1e9),
    },
    fusion: {
        "TOO_SMALL": (0.7, 1.4),
        "TOO_LARGE": (1, 2),
        "AGREEMENT": (0, 0.8),
        "RELIANCE": (0, 4),
        "LESSER_TRUST": (0.7, 1),
    },
}


class Remembering:
    """A runner that answers a repeated image from memory, and counts the pixels that it was asked about."""

    def __init__(self, runner):
        self.runner, self.card, self.pixels, self.answers = runner, runner.card, 0, {}

    def __call__(self, images):
        self.pixels += images[..., 0].size
        key = images.shape, hashlib.sha1(images[:, ::7, ::7].tobytes()).digest()
        if key not in self.answers:
            boxes, scores = self.runner(images)
            useful = scores[0].max(axis=1) >= CONF
            self.answers[key] = boxes[:, useful], scores[:, useful]
        return self.answers[key]


def report(name):
    runner.pixels = 0
    result = score(dataset, list(map(Detector(runner, conf=CONF), images)))
    f1 = 2 * result.precision * result.recall / (result.precision + result.recall or 1)
    work = runner.pixels / sum(image[..., 0].size for image in images)
    print(
        f"| {name} | {100 * result.ap:.2f} | {100 * result.ap50:.2f} | {100 * f1:.2f} | {work:.3f} |",
        flush=True,
    )


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data")
parser.add_argument("--model", default="aerial")
parser.add_argument("--only", default="", help="names of constants")
options = parser.parse_args()
dataset = load_dataset(options.data, prefer="val")
images = [read_image(sample.image, 1) for sample in dataset.samples]
runner = Remembering(open_model(options.model, "cpu"))
print("| setting | AP | AP50 | best F1 | pixels seen, per original |\n|---|---|---|---|---|")
report("as it is")
for module, constants in TRIALS.items():
    for constant, values in constants.items():
        for value in values if constant in (options.only or constant).split(",") else ():
            name = f"{constant} = {value} (now {getattr(module, constant)})"
            with patch.object(module, constant, value):
                report(name)
