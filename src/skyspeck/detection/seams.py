"""Joining the results of neighbouring windows, so that a seam neither splits nor doubles an object."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from skyspeck.core.boxes import centres, coverage, iou, sizes
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import SAME_CLASS_IOU, by_score, overlapping_pairs
from skyspeck.detection.windows import Tile

SLACK = 4  # pixels by which two windows may disagree about an object's centre
EDGE, EDGE_SHARE = 2, 0.05  # a box this near a window's edge, in pixels plus a share of its side, is cut
INSIDE = 0.7  # the least share of a piece that lies in the box of its whole object
INWARD = np.array([1, 1, -1, -1], np.float32)


def own_rows(found: Detections, tile: Tile) -> Detections:
    """The boxes centred in the tile's share. Any other is seen better by a neighbour."""
    middle = centres(found.boxes)
    inside = (middle >= np.subtract(tile.share[:2], SLACK)) & (middle <= np.add(tile.share[2:], SLACK))
    return found[inside[:, 0] & inside[:, 1]]


def stitch(tiles: Sequence[Tile], parts: Sequence[Detections], least_sure: float) -> Detections:
    """One set of boxes, by falling score, from the own rows of every tile.

    An object wider than the overlap is cut in every window, and becomes the box round its pieces.
    Rows that score under `least_sure` are never joined, and so never change a surer one.
    """
    windows, shares = np.array([(tile.window, tile.share) for tile in tiles], np.float32).swapaxes(0, 1)
    found = Detections.join(parts)
    tile_of = np.repeat(np.arange(len(tiles)), [len(part) for part in parts])
    at_seam = (windows != shares)[tile_of]
    on_seam = (at_seam & ((found.boxes - shares[tile_of]) * INWARD < SLACK)).any(axis=1)
    inland, found, tile_of, at_seam = found[~on_seam], found[on_seam], tile_of[on_seam], at_seam[on_seam]

    room = (found.boxes - windows[tile_of]) * INWARD
    cut = (at_seam & (room < EDGE + EDGE_SHARE * np.tile(sizes(found.boxes), 2))).any(axis=1)
    found, kept = _joined(found, _pieces(found, tile_of, cut, windows, found.scores >= least_sure))

    rows = kept[np.argsort(-found.scores[kept], kind="stable")]
    first, second = overlapping_pairs(found.boxes[rows], found.boxes[rows], SAME_CLASS_IOU)
    one, other = rows[first], rows[second]
    doubled = (
        (first < second) & (tile_of[one] != tile_of[other]) & (found.class_ids[one] == found.class_ids[other])
    )
    return by_score(Detections.join([inland, found[np.delete(rows, second[doubled])]]))


def _pieces(
    found: Detections, tile_of: np.ndarray, cut: np.ndarray, windows: np.ndarray, sure: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Each cut row with the row of each neighbour that looks the same in the strip that both windows see."""
    first_row = np.searchsorted(tile_of, np.arange(len(windows) + 1))
    for tile in np.unique(tile_of[cut & sure]).tolist():
        strips = windows.clip(np.tile(windows[tile, :2], 2), np.tile(windows[tile, 2:], 2))
        mine = np.arange(first_row[tile], first_row[tile + 1])
        pieces = mine[cut[mine] & sure[mine]]
        for neighbour in set(np.flatnonzero(sizes(strips).all(axis=1)).tolist()) - {tile}:
            theirs = np.arange(first_row[neighbour], first_row[neighbour + 1])
            others = theirs[sure[theirs]]
            a, b = found.boxes[pieces, None], found.boxes[others]
            bounds = np.tile(strips[neighbour].reshape(2, 2), 2)
            alike = iou(a.clip(*bounds), b.clip(*bounds)) * (
                found.class_ids[pieces, None] == found.class_ids[others]
            )
            alike *= cut[others] | (coverage(a, b) > INSIDE)  # no piece reaches beyond an object seen whole
            for piece, likeness in zip(pieces.tolist(), alike, strict=True):
                if likeness.max(initial=0) > SAME_CLASS_IOU:
                    yield piece, int(others[likeness.argmax()])


def _joined(found: Detections, pairs: Iterator[tuple[int, int]]) -> tuple[Detections, np.ndarray]:
    """The rows, one of each linked group grown to hold the group; and the positions of those that stay."""
    boxes, scores = found.boxes.copy(), found.scores.copy()
    absorbed_by: dict[int, int] = {}

    def whole(row: int) -> int:
        while row in absorbed_by:
            row = absorbed_by[row]
        return row

    for pair in pairs:
        piece, other = map(whole, pair)
        if piece != other:
            absorbed_by[piece] = other
            boxes[other] = np.minimum(boxes[other] * INWARD, boxes[piece] * INWARD) * INWARD
            scores[other] = max(scores[other], scores[piece])
    return replace(found, boxes=boxes, scores=scores), np.delete(np.arange(len(found)), list(absorbed_by))
