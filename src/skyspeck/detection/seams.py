"""Joining the results of neighbouring windows, so that a seam neither splits nor doubles an object."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from skyspeck.core.boxes import centres, coverage, iou, sizes
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import without_doubles
from skyspeck.detection.windows import Tile

SLACK = 4  # pixels by which two windows may disagree about an object's centre
EDGE, EDGE_SHARE = 2, 0.05  # a box this near a window's edge, in pixels plus a share of its side, is cut
SAME_PIECE_IOU = 0.5  # of two pieces, in the strip that both windows see
INSIDE = 0.7  # the share of a piece that lies in the box of its whole object

Part = tuple[Tile, Detections]  # boxes in pixels of the scaled frame


def own_rows(found: Detections, tile: Tile) -> Detections:
    """The boxes centred in the tile's share. Any other is seen better by a neighbour."""
    middle = centres(found.boxes)
    inside = (middle >= np.subtract(tile.share[:2], SLACK)) & (middle <= np.add(tile.share[2:], SLACK))
    return found[inside.all(axis=1)]


def stitch(parts: Sequence[Part], least_sure: float) -> Detections:
    """One set of boxes from the own rows of every tile.

    An object wider than the overlap is cut in every window, and becomes the box round its pieces.
    Rows that score under `least_sure` are never joined, and so never change a surer one.
    """
    found = Detections.join([rows for _, rows in parts])
    tile_of = np.repeat(np.arange(len(parts)), [len(rows) for _, rows in parts])
    windows, shares = np.array([(tile.window, tile.share) for tile, _ in parts]).swapaxes(0, 1)
    first_row = np.searchsorted(tile_of, np.arange(len(parts) + 1))
    room = (found.boxes - windows[tile_of]) * [1, 1, -1, -1]  # to each edge of its window
    at_seam = (windows != shares)[tile_of]
    cut = (at_seam & (room < EDGE + EDGE_SHARE * np.tile(sizes(found.boxes), 2))).any(axis=1)
    sure = found.scores >= least_sure

    leader = np.arange(len(found))  # each row points toward the row that stands for its object

    def leader_of(row: int) -> int:
        while leader[row] != row:
            row = leader[row]
        return row

    for tile, neighbour in _neighbours(windows, np.unique(tile_of[cut & sure])):
        mine, theirs = (np.arange(first_row[each], first_row[each + 1]) for each in (tile, neighbour))
        pieces, others = mine[cut[mine] & sure[mine]], theirs[sure[theirs]]
        strip = np.array(
            [np.maximum(*windows[[tile, neighbour], :2]), np.minimum(*windows[[tile, neighbour], 2:])]
        )
        seen = [found.boxes[rows].clip(*np.tile(strip, 2)) for rows in (pieces, others)]
        alike = iou(seen[0][:, None], seen[1][None])
        alike *= found.class_ids[pieces, None] == found.class_ids[others]
        # A piece may reach beyond another piece, but not beyond an object that was seen whole.
        alike *= cut[others] | (coverage(found.boxes[pieces, None], found.boxes[others]) > INSIDE)
        for piece, likeness in zip(pieces, alike, strict=True):
            if likeness.max(initial=0) > SAME_PIECE_IOU:
                leader[leader_of(piece)] = leader_of(others[likeness.argmax()])

    boxes, scores = found.boxes.copy(), found.scores.copy()
    for row in np.flatnonzero(leader != np.arange(len(found))):
        whole = leader_of(row)
        boxes[whole, :2] = np.minimum(boxes[whole, :2], boxes[row, :2])
        boxes[whole, 2:] = np.maximum(boxes[whole, 2:], boxes[row, 2:])
        scores[whole] = max(scores[whole], scores[row])
    rows = np.flatnonzero(leader == np.arange(len(found)))
    joined = replace(found, boxes=boxes, scores=scores)[rows[np.argsort(-scores[rows], kind="stable")]]
    return joined[without_doubles(joined)]


def _neighbours(windows: np.ndarray, tiles: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each of `tiles` with each other tile that its window overlaps."""
    for tile in tiles.tolist():
        overlaps = ((windows[:, :2] < windows[tile, 2:]) & (windows[:, 2:] > windows[tile, :2])).all(axis=1)
        yield from ((tile, other) for other in np.flatnonzero(overlaps).tolist() if other != tile)
