"""Cutting a frame into the windows that the network looks at."""

import math
from typing import NamedTuple

from skyspeck.core.card import View
from skyspeck.media.resizing import Size, Window
from skyspeck.runtime.runner import STRIDE

WINDOW_PIXELS = 2_500_000  # beyond this, a larger window saves little overlap and costs memory
SIGHT = (32, 96)  # least and most pixels that a window reaches past its share, on each side


class Tile(NamedTuple):
    window: Window  # what the network sees
    share: Window  # where it answers for the objects' centres; the shares cover the frame once
    canvas: Size  # the window with its padding: the same for all, as engines compile for each shape
    mirrored: bool = False  # whether the network sees it with left and right swapped

    def moved(self, x: int, y: int) -> Tile:
        window, share = ((x1 + x, y1 + y, x2 + x, y2 + y) for x1, y1, x2, y2 in (self.window, self.share))
        return self._replace(window=window, share=share)


def sight_of(view: View) -> int:
    """A margin that shows all but the largest objects whole to the window that holds their centre."""
    return min(max(math.ceil(view.object_sizes[2] / STRIDE) * STRIDE // 2, SIGHT[0]), SIGHT[1])


def plan_tiles(size: Size, sight: int, largest: Size | None = None, tallest: int | None = None) -> list[Tile]:
    """As few windows as cover the frame, row by row: of at most `largest`, or else of `WINDOW_PIXELS`.

    They start on the network's coarsest grid, so that each cell sees what it would see in the whole frame.
    """
    width, height = size
    if largest:
        sight = min(sight, min(largest) // (4 * STRIDE) * STRIDE // 2)
        columns, rows = _spans(width, largest[0], sight), _spans(height, largest[1], sight)
    else:
        tall = max(math.isqrt(WINDOW_PIXELS), WINDOW_PIXELS // max(width, STRIDE))
        rows = _spans(height, max(8 * sight, min(tall, tallest or tall)), sight, shrink=True)
        columns = _spans(width, WINDOW_PIXELS // max(rows[0][1], STRIDE), sight, shrink=True)
    canvas = largest or (-(-columns[0][1] // STRIDE) * STRIDE, -(-rows[0][1] // STRIDE) * STRIDE)
    return [
        Tile((left, top, right, bottom), (own_left, own_top, own_right, own_bottom), canvas)
        for top, bottom, own_top, own_bottom in rows
        for left, right, own_left, own_right in columns
    ]


def _spans(length: int, longest: int, sight: int, shrink: bool = False) -> list[tuple[int, int, int, int]]:
    """Along one axis: each window's start and end, and the start and end of its share.

    Windows are `longest`, and overlap by whatever that leaves over; or they `shrink` to the least overlap.
    """
    if length <= longest:
        return [(0, length, 0, length)]
    # In cells of the coarsest grid.
    total, side, overlap = math.ceil(length / STRIDE), longest // STRIDE, 2 * sight // STRIDE
    count = math.ceil((total - overlap) / (side - overlap))
    if shrink:
        side = math.ceil((total - overlap) / count) + overlap
    starts = [(total - side) * number // (count - 1) * STRIDE for number in range(count)]
    ends = [min(start + side * STRIDE, length) for start in starts]
    seams = [0, *((start + end) // 2 for start, end in zip(starts[1:], ends, strict=False)), length]
    return list(zip(starts, ends, seams, seams[1:], strict=False))
