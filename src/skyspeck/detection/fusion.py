"""How looks at several scales become one result: each has a say on the objects whose size suits it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyspeck.core.boxes import object_sizes
from skyspeck.core.card import View
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import (
    SAME_CLASS_IOU,
    by_score,
    least_voter,
    likes_of,
    voted_boxes,
    with_odds_times,
    without_doubles,
)
from skyspeck.detection.looks import Look

# Sizes as the network sees them, at which a look has half of its full say.
TOO_SMALL = 1.0  # times the median of training
TOO_LARGE = 1.4  # times the 95th percentile
FALL = 3  # beyond them, the say falls with this power of the size
AGREEMENT = 0.4  # the mean of N equal looks has N to this power times the odds, so one threshold suits any N
RELIANCE = 2  # the say also grows with this power of the look's reliability in the frame
GOODWILL = 1.0  # the score that each look is credited with, lest one stray box discredit those that lack it
FAR_FINER, LESSER_TRUST = 1.5, 0.85  # a look this much finer than the best has its scores cut by this


def fuse(looks: Sequence[Look], best: Look) -> Detections:
    """Each object's score and box is the weighted mean over the looks; one that missed it gives it 0."""
    if len(looks) == 1:
        return best.found
    scales = np.array([look.scale for look in looks])
    found = Detections.join([look.found for look in looks])
    look_of = np.repeat(np.arange(len(looks)), [len(look.found) for look in looks])
    trust = np.where(scales > FAR_FINER * best.scale, LESSER_TRUST, 1).astype(np.float32)
    found = replace(found, scores=found.scores * trust[look_of])
    ranks = np.argsort(-found.scores, kind="stable")
    found, look_of = found[ranks], look_of[ranks]
    leaders, group, row = _objects(found, least_voter(best.card))

    say = _say(object_sizes(found.boxes[leaders])[:, None] * scales, best.card.view)  # [objects, looks]
    say *= np.column_stack([look.covers(found.boxes[leaders]) for look in looks])
    given = np.zeros_like(say)
    np.maximum.at(given, (group, look_of[row]), found.scores[row])
    say *= _reliability(given, say, best.card.threshold) ** RELIANCE
    boxes = voted_boxes(found, leaders, group, row, say[group, look_of[row]])
    shares = say / say.sum(axis=1, keepdims=True)
    scores = with_odds_times((shares * given).sum(axis=1), (shares**2).sum(axis=1) ** -AGREEMENT)
    return by_score(replace(found[leaders], boxes=boxes, scores=scores))


def _objects(ranked: Detections, floor: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best row of each object; and each row that has a vote, after the number of its object."""
    leaders = without_doubles(ranked)
    group, row = likes_of(ranked, leaders, SAME_CLASS_IOU)
    row, first = np.unique(row, return_index=True)  # a row joins the first leader that it overlaps
    group = group[first]
    # Rows under the floor come only with a low --conf, and must change no surer one.
    counts = (ranked.scores[row] >= floor) | (ranked.scores[leaders[group]] < floor)
    return leaders, group[counts], row[counts]


def _reliability(given: np.ndarray, say: np.ndarray, threshold: float) -> np.ndarray:
    """For each look, how much it saw of the sure objects that suit it. On strange ground, size misleads."""
    surest = given.max(axis=1, keepdims=True)
    weights = say * (surest >= threshold)
    return ((weights * given).sum(axis=0) + GOODWILL) / ((weights * surest).sum(axis=0) + GOODWILL)


def _say(seen_sizes: np.ndarray, view: View) -> np.ndarray:
    _, median, large = view.object_sizes
    seen_sizes = seen_sizes.clip(min=1e-3)
    return 1 / (1 + (TOO_SMALL * median / seen_sizes) ** FALL + (seen_sizes / (TOO_LARGE * large)) ** FALL)
