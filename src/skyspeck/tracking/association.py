"""Which box belongs to which track.

Overlap is no guide for tiny objects: a few pixels take it from 1 to 0. A pair costs the negative
log-likelihood of its distance, its change of size and its class. Only near pairs are weighed, so that crowds
take linear time.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from skyspeck.core.boxes import centres, sizes
from skyspeck.core.detections import Detections
from skyspeck.tracking.tracks import Tracks, jitter

NEIGHBOURS = 6  # boxes weighed for each track
UNMATCHED = 12.0  # the cost of leaving a track without a box: no dearer pair is made
TAILS = 4.0  # detectors stray further than a Gaussian would; smaller is more forgiving
SIZE_JITTER = 0.15  # log ratio
OTHER_CLASS = 2.0
# Long sides of a box beyond which no pair is made. A lost track would otherwise take any newcomer.
REACH, LOST_REACH = 3.0, 1.25


def associate(
    tracks: Tracks,
    found: Detections,
    cut: np.ndarray,
    track_costs: np.ndarray,
    box_costs: np.ndarray,
    apart: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `tracks` and of `found` that make the cheapest set of pairs.

    `track_costs` and `box_costs` are added to each pair that they are in. `apart[a, b]` forbids a track of
    class a to take a box of class b.
    """
    if not len(tracks) or not len(found):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    neighbours = min(NEIGHBOURS, len(found))
    columns = np.ravel(KDTree(centres(found.boxes)).query(tracks.centre, k=neighbours)[1])
    rows = np.repeat(np.arange(len(tracks)), neighbours)
    boxes, class_ids, size = found.boxes[columns], found.class_ids[columns], tracks.size[rows]

    residual, whole = tracks.residuals(rows, boxes, cut[columns])
    extent = np.maximum(size, sizes(boxes) * ~whole)
    noise = jitter(extent)
    spread = tracks.centre_variance[rows] + noise
    costs = _surprise((residual**2 / spread).sum(1)) + np.log(spread / noise).sum(1) / 2
    costs += _surprise((whole * np.log(sizes(boxes) / size) ** 2).sum(1) / SIZE_JITTER**2)
    costs += OTHER_CLASS * (1 - tracks.votes[rows, class_ids] / tracks.votes.max(1)[rows])
    costs += track_costs[rows] + box_costs[columns]
    possible = (costs < UNMATCHED) & ~apart[tracks.votes.argmax(1)[rows], class_ids]
    possible &= np.hypot(*residual.T) < np.where(tracks.lost[rows], LOST_REACH, REACH) * extent.max(1)
    return _cheapest(rows[possible], columns[possible], costs[possible], len(tracks), len(found))


def _surprise(squared_sigmas: np.ndarray) -> np.ndarray:
    """Half the argument near zero, as for a Gaussian, but growing only by its logarithm far out."""
    return TAILS * np.log1p(squared_sigmas / (2 * TAILS))


def _cheapest(
    rows: np.ndarray, columns: np.ndarray, costs: np.ndarray, tracks: int, boxes: int
) -> tuple[np.ndarray, np.ndarray]:
    spare = np.arange(tracks)  # each track has a column of its own, which stands for no box
    # Whole numbers above zero: a sparse matrix has no edge at zero, and sums of them do not round.
    weights = np.round(np.concatenate([costs, np.full(tracks, UNMATCHED)]) * 1000) + 1
    edges = (
        np.concatenate([rows, spare]).astype(np.int32),
        np.concatenate([columns, boxes + spare]).astype(np.int32),
    )
    rows, columns = min_weight_full_bipartite_matching(csr_array((weights, edges), (tracks, boxes + tracks)))
    return rows[columns < boxes], columns[columns < boxes]
