"""The one matching routine, for every protocol, run on all images at once.

Rather than compare every detection with every label, it lists the few pairs that can reach an overlap of one
half, and settles those. Time and memory follow the number of boxes, also in an image with thousands.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skyspeck.core.boxes import centres
from skyspeck.core.suppression import points_in_boxes

LEAST_OVERLAP = 0.5
FARTHEST = 2.0**18  # pixels; boxes beyond are still compared, only less selectively
SLACK = np.array([-0.5, -0.5, 0.5, 0.5])  # keeps a centre that lies on an edge, whatever the rounding


class Pairs(NamedTuple):
    detections: np.ndarray  # [P] rows of the detections
    labels: np.ndarray  # [P] rows of the labels
    overlaps: np.ndarray  # [P]

    def take(self, rows: np.ndarray) -> Pairs:
        return Pairs(self.detections[rows], self.labels[rows], self.overlaps[rows])


def overlapping(
    inner: np.ndarray,
    inner_groups: np.ndarray,
    outer: np.ndarray,
    outer_groups: np.ndarray,
    measure: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Pairs:
    """Rows of `inner`, rows of `outer` and their `measure`, wherever that is at least one half in one group.

    With `iou` or `coverage` at one half, the centre of the inner box lies in the outer box. The groups are
    laid side by side, so that one search for points in boxes serves them all.
    """
    points, spans = (
        centres(inner.astype(float)).clip(-FARTHEST, FARTHEST),
        outer.clip(-FARTHEST, FARTHEST) + SLACK,
    )
    points[:, 0] += inner_groups * 4.0 * FARTHEST
    spans[:, ::2] += outer_groups[:, None] * 4.0 * FARTHEST
    outer_rows, inner_rows = points_in_boxes(spans, points)
    overlaps = measure(inner.take(inner_rows, axis=0), outer.take(outer_rows, axis=0))
    return Pairs(inner_rows, outer_rows, overlaps).take(np.flatnonzero(overlaps >= LEAST_OVERLAP))


def by_preference(pairs: Pairs) -> Pairs:
    """Each detection's pairs together, the best overlap first; a tie goes to the later label."""
    return pairs.take(np.lexsort((-pairs.labels, -pairs.overlaps, pairs.detections)))


def postponing(pairs: Pairs, last_resort: np.ndarray) -> Pairs:
    """Pairs in order of preference, with the labels marked in `last_resort`, `[labels]`, after all others."""
    return pairs.take(np.argsort(2 * pairs.detections + last_resort[pairs.labels], kind="stable"))


def first_choices(detections: np.ndarray) -> np.ndarray:
    """Which of the pairs, in order of preference, is its detection's first."""
    return np.diff(detections, prepend=-1) != 0


def match(pairs: Pairs, threshold: float, shared: np.ndarray, detection_count: int) -> np.ndarray:
    """The label that each detection takes, or -1, `[detection_count]`.

    Detections choose in the order of their rows, each taking the first free label of its pairs, which are in
    order of preference. A label marked in `shared`, `[labels]`, is always free.

    Each round grants every first choice that no earlier detection could still want, which gives what
    choosing one at a time would. In a pile of labels a round settles little, so the rest do go one at a time.
    """
    reached = pairs.overlaps >= threshold
    detections, labels = pairs.detections[reached], pairs.labels[reached]
    chosen = np.full(detection_count, -1)
    taken = np.zeros(len(shared), bool)
    earliest = np.empty(len(shared), np.int64)
    while len(detections):
        earliest[labels] = detection_count
        np.minimum.at(earliest, labels, detections)
        granted = first_choices(detections) & (shared[labels] | (earliest[labels] == detections))
        winners, won = detections[granted], labels[granted]
        chosen[winners], taken[won] = won, ~shared[won]
        waiting = (chosen[detections] < 0) & ~taken[labels]
        detections, labels = detections[waiting], labels[waiting]
        if waiting.mean() > 0.8:
            break
    for detection, label in zip(detections.tolist(), labels.tolist(), strict=True):
        if chosen[detection] < 0 and not taken[label]:
            chosen[detection], taken[label] = label, not shared[label]
    return chosen
