"""Whether an export computes what its original does."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.runtime.runner import STRIDE, Runner, fixed_size, pad_to_stride

SCORE_RANGE = (0.001, 0.98)  # an INT8 graph tells no scores apart outside it
PERCENTILE = 99.9


class Disagreement(NamedTuple):
    """What all but a thousandth of the cells stay within."""

    logits: float  # of the scores, so that faint ones count too
    boxes: float  # as a share of the box's side


# INT8 is judged by its AP; its limits here only catch a graph that is broken.
LIMITS = {
    "float32": Disagreement(0.01, 0.01),
    "float16": Disagreement(0.2, 0.1),
    "int8": Disagreement(4.0, 2.0),
}


def made_up_images() -> list[np.ndarray]:
    """Patches of colour at two sizes, neither of them the size that the graph was traced at."""
    random = np.random.default_rng(0)
    return [
        cv2.resize(random.integers(64, 192, (24, 32, 3), np.uint8), (columns * STRIDE, rows * STRIDE))
        for columns, rows in ((8, 5), (7, 9))
    ]


def check_agreement(
    original: Runner, export: Runner, images: Iterable[np.ndarray], precision: str
) -> Disagreement:
    size = fixed_size(export)
    logit_gaps, box_gaps = [], []
    for image in images:
        batch = pad_to_stride(image[: size[1], : size[0]] if size else image, size)[None]
        (boxes, scores), (new_boxes, new_scores) = original(batch), export(batch)
        if (boxes.shape, scores.shape) != (new_boxes.shape, new_scores.shape):
            raise SkyspeckError("the export was refused: its outputs have other shapes than the original's")
        sides = np.tile(boxes[..., 2:] - boxes[..., :2], 2).clip(min=1)
        logit_gaps.append(abs(_logits(new_scores) - _logits(scores)).ravel())
        box_gaps.append((abs(new_boxes - boxes) / sides).ravel())
    found = Disagreement(
        *(float(np.percentile(np.concatenate(gaps), PERCENTILE)) for gaps in (logit_gaps, box_gaps))
    )
    if not np.all(np.less_equal(found, LIMITS[precision])):  # NaN fails too
        raise SkyspeckError(
            f"the export was refused: its logits differ from the original's by {found.logits:.3g}, "
            f"and its boxes by {found.boxes:.1%} of their size"
        )
    return found


def _logits(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(*SCORE_RANGE)
    return np.log(scores / (1 - scores))
