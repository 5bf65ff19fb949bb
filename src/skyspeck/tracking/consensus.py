"""How the camera moved, from the boxes alone: for water, fog and snow, and for boxes without their frames."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from skyspeck.core.boxes import centres, sizes
from skyspeck.tracking.camera import carry, shift_by

VOTERS = 100  # more add time and no certainty
NEIGHBOURS = 8
SIMILAR_SIZE = 0.35  # log ratio
AGREEMENT = 0.3  # of the median box's side
ENOUGH_TO_TURN = 8  # agreeing boxes needed to fit rotation and zoom as well as a shift


def motion_of_boxes(before: np.ndarray, after: np.ndarray, guess: np.ndarray, reach: float) -> np.ndarray:
    """The motion, within `reach` pixels of `guess`, that takes most `before` boxes onto `after` boxes.

    Each box votes for its offset to every neighbour of its size; only the true offset is voted for by all.
    Without a majority, the camera is taken to be still.
    """
    if not len(before) or not len(after):
        return np.eye(3)
    before = before[:: -(-len(before) // VOTERS)]
    start, ends = centres(before), centres(after)
    expected = carry(start, guess)
    distances, nearest = KDTree(ends).query(expected, k=NEIGHBOURS, distance_upper_bound=reach)
    voter, rank = np.nonzero(np.isfinite(distances))
    chosen = nearest[voter, rank]
    alike = np.abs(np.log(sizes(before)[voter] / sizes(after)[chosen])).mean(1) < SIMILAR_SIZE
    voter, chosen = voter[alike], chosen[alike]
    if not len(voter):
        return np.eye(3)

    offsets = ends[chosen] - expected[voter]
    tolerance = max(2.0, AGREEMENT * float(np.median(sizes(before))))
    support = KDTree(offsets).query_ball_point(offsets, tolerance, return_length=True)
    # Rows of parked cars support several offsets nearly alike; the one nearest the guess is likeliest.
    best = offsets[np.argmax(support * (1 - 0.5 * np.hypot(*offsets.T) / reach))]
    agree = np.hypot(*(offsets - best).T) <= tolerance
    if agree.sum() < min(3, len(before) / 2):
        return np.eye(3)
    if agree.sum() >= ENOUGH_TO_TURN:
        near = np.hypot(*(offsets - best).T) <= 3 * tolerance
        fitted, _ = cv2.estimateAffinePartial2D(
            start[voter[near]], ends[chosen[near]], ransacReprojThreshold=tolerance, maxIters=100
        )
        if fitted is not None:
            return np.vstack([fitted, [0, 0, 1]])
    return shift_by(offsets[agree].mean(0)) @ guess
