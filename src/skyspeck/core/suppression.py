"""From a network's many candidates to one box for each object, in near-linear time."""

from dataclasses import replace

import cv2
import numpy as np

from skyspeck.core.boxes import centres, iou, object_sizes, sizes
from skyspeck.core.card import Card
from skyspeck.core.detections import Detections

SAME_CLASS_IOU = 0.5  # above this, two boxes of one class are one object
OTHER_CLASS_IOU = 0.55  # and two of different classes
VOTING_IOU = 0.6
VOTER_SHARE = 0.5  # of the model's threshold: the least score with a vote
# A box with its usual number of equal voters keeps its score. A tiny object covers fewer cells.
USUAL_SUPPORT = ((8, 24), (1.5, 3.0))  # pixels, and voters at those sizes
SUPPORT_POWER = 0.5
DIRECTLY = 640  # candidates few enough to compare each with all that were kept


def least_voter(card: Card) -> float:
    """Candidates from this score up decide the rows above the model's threshold, whatever `--conf` is."""
    return VOTER_SHARE * card.threshold


def suppress(candidates: Detections, card: Card) -> Detections:
    """The best box of each class for each object, by falling score, placed and scored by its like."""
    ranked = by_score(candidates)
    kept = without_doubles(ranked)
    voters = ranked[: np.count_nonzero(ranked.scores >= least_voter(card))]
    group, voter = likes_of(voters, kept[kept < len(voters)], VOTING_IOU)
    found = replace(ranked[kept], boxes=voted_boxes(ranked, kept, group, voter))
    if card.view.kind == "frames":  # the papers' models keep their own scores
        return found
    # A box that many cells agree on is more often right than a lone one of the same score.
    support = np.bincount(group, (ranked.scores[voter] / found.scores[group]).clip(max=1) ** 2, len(kept))
    usual = np.interp(object_sizes(found.boxes), *USUAL_SUPPORT)
    gain = (support.clip(min=1) / usual) ** SUPPORT_POWER
    return by_score(replace(found, scores=with_odds_times(found.scores, gain)))


def with_odds_times(scores: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Scores made surer or less sure, which stay between 0 and 1."""
    return (gain * scores / (gain * scores + 1 - scores)).astype(np.float32)


def likes_of(found: Detections, leaders: np.ndarray, least_iou: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions in `leaders`, ascending, each with a row of its class that overlaps it, such as itself."""
    apart = _classes_apart(found)
    return overlapping_pairs(apart[leaders], apart, least_iou)


def voted_boxes(
    found: Detections, leaders: np.ndarray, group: np.ndarray, voter: np.ndarray, say: np.ndarray | float = 1
) -> np.ndarray:
    """The box of each of `leaders`, moved to the mean of its `group`'s voters, by squared score and `say`."""
    boxes, weights = found.boxes[leaders], say * found.scores[voter].astype(np.float64) ** 2
    shifts = (found.boxes[voter] - boxes[group]) * weights[:, None]
    totals = np.bincount(group, weights, len(boxes)).clip(min=1e-30)
    shift = np.column_stack([np.bincount(group, side, len(boxes)) / totals for side in shifts.T])
    return boxes + shift.astype(boxes.dtype)


def without_doubles(found: Detections) -> np.ndarray:
    """The rows left when, of two that show one object as one class, the earlier stays."""
    return _greedy(_classes_apart(found), np.arange(len(found)))


def one_class_each(found: Detections, card: Card, runners_up: bool = True) -> Detections:
    """Where classes compete for one object, move the runners-up to just below the model's threshold.

    Benchmarks reward those rows; a user who counts objects must not see them. Without `runners_up` they go,
    whatever their score. Rows come by falling score.
    """
    found = by_score(found)
    contest = found[found.scores >= card.threshold] if runners_up else found
    winners, losers = overlapping_pairs(contest.boxes, contest.boxes, OTHER_CLASS_IOU)
    later = winners < losers
    sharing = {frozenset(pair) for pair in card.overlapping}
    labels = [found.classes[class_id] for class_id in contest.class_ids.tolist()]
    beaten: set[int] = set()
    for winner, loser in zip(winners[later].tolist(), losers[later].tolist(), strict=True):
        if winner not in beaten and frozenset((labels[winner], labels[loser])) not in sharing:
            beaten.add(loser)
    scores, rows = found.scores.copy(), list(beaten)
    if not runners_up:
        return found[np.delete(np.arange(len(found)), rows)]
    scores[rows] = card.threshold * (0.9 + 0.09 * scores[rows])
    return by_score(replace(found, scores=scores))


def by_score(found: Detections) -> Detections:
    return found[np.argsort(-found.scores, kind="stable")]


def overlapping_pairs(a: np.ndarray, b: np.ndarray, least_iou: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `a`, ascending, and of `b` whose IoU is above `least_iou`, which must be a half or more."""
    first, second = points_in_boxes(a, centres(b))  # at such an overlap, each holds the centre of the other
    close = iou(a.take(first, axis=0), b.take(second, axis=0)) > least_iou
    return first[close], second[close]


def points_in_boxes(boxes: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `boxes`, ascending, and of the `points` in them, with some that lie just above or below.

    Points are sorted into horizontal bands, so the work follows the number of pairs, not their product.
    """
    if not len(boxes) or not len(points):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    band_height = max(1.0, float(np.mean(boxes[:, 3] - boxes[:, 1])) / 2)
    left, right = float(points[:, 0].min()), float(points[:, 0].max())
    band_length = right - left + 2
    keys = np.floor(points[:, 1] / band_height).astype(np.float64) * band_length + points[:, 0]
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    bands = np.floor(boxes[:, 1::2] / band_height).astype(np.int64)
    box, band = _ranges(bands[:, 0], bands[:, 1] + 1)
    ends = boxes[box, ::2].clip(left - 0.5, right + 0.5) + (band * band_length)[:, None]
    run, point = _ranges(keys.searchsorted(ends[:, 0]), keys.searchsorted(ends[:, 1], "right"))
    return box[run], order[point]


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in every range, each with the position of its range."""
    lengths = np.maximum(stops - starts, 0)
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - lengths.cumsum() + lengths)[owner]


def _classes_apart(found: Detections) -> np.ndarray:
    """The boxes, each class moved sideways until none touches another's."""
    step = 2.0**24  # wider than any frame, and exact in float64
    return found.boxes + (found.class_ids * step)[:, None] * np.array([1, 0, 1, 0])


def _greedy(boxes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` that overlap no earlier one that was itself kept.

    OpenCV compares each box with all that it kept, which suits a pile but is quadratic in a crowd. So the
    survivors of the first half clear their neighbours out of the second before that gets its turn.
    """
    if len(rows) <= DIRECTLY:
        rectangles = np.hstack([boxes[rows, :2], sizes(boxes[rows])])
        ranks = np.arange(len(rows), 0, -1, dtype=np.float32)
        # OpenCV reads a list of rows faster than an array.
        winners = cv2.dnn.NMSBoxes(rectangles.tolist(), ranks, 0.0, SAME_CLASS_IOU)  # type: ignore[arg-type]
        return rows[np.asarray(winners, np.int64)]
    kept, rest = _greedy(boxes, rows[: len(rows) // 2]), rows[len(rows) // 2 :]
    _, doubles = overlapping_pairs(boxes[kept], boxes[rest], SAME_CLASS_IOU)
    return np.concatenate([kept, _greedy(boxes, np.delete(rest, doubles))])
