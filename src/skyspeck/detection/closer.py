"""Where a closer look is worth most. Small objects gather: in a crowd, or towards the horizon."""

import math

import cv2
import numpy as np

from skyspeck.core.boxes import centres
from skyspeck.detection.looks import Look
from skyspeck.detection.seams import INWARD
from skyspeck.media.frame import Frame
from skyspeck.media.resizing import Window
from skyspeck.runtime.runner import STRIDE

ZOOM = 1.7  # times the scale of the look that it follows
WORK = 0.12  # the window's pixels, as a share of that look's
WIDTH_OVER_HEIGHT = 2.0
LOWEST_WINDOW = 3 * STRIDE  # a lower one would be all edge
LEAST_DOUBT = 2.5  # as of ten tiny objects at even odds
# In pixels of the closer look.
CELL = 16  # the window moves by this much
MARGIN = 8  # a box nearer to the window's edge may be cut


def doubtful_window(look: Look, frame: Frame) -> Window | None:
    """The part of the frame, at the closer scale, with the most small objects in doubt; if there are enough.

    Its size does not depend on what it shows, as engines compile for each shape.
    """
    _, doubts = look.doubts
    if doubts.sum() < LEAST_DOUBT:
        return None
    width, height = frame.square_size(ZOOM * look.scale)
    pixels = WORK * width * height / ZOOM**2
    tall = STRIDE * min(round(math.sqrt(pixels / WIDTH_OVER_HEIGHT) / STRIDE), height // STRIDE)
    if min(tall, width) < LOWEST_WINDOW:
        return None
    wide = STRIDE * min(round(pixels / tall / STRIDE), width // STRIDE)

    middles = centres(look.found.boxes) * (width / frame.width, height / frame.height)
    columns, rows = (middles // CELL).astype(int).T
    grid = np.zeros((height // CELL + 1, width // CELL + 1))
    np.add.at(grid, (rows, columns), doubts)
    totals = cv2.sepFilter2D(grid, -1, _taper(wide), _taper(tall), borderType=cv2.BORDER_CONSTANT)
    _, most, _, (column, row) = cv2.minMaxLoc(totals)
    left = min(max(column * CELL - wide // 2, 0), width - wide)
    top = min(max(row * CELL - tall // 2, 0), height - tall)
    return (left, top, left + wide, top + tall) if most >= LEAST_DOUBT else None


def seen_whole(window: Window, frame: Frame, scale: float) -> np.ndarray:
    """In pixels of the frame, where a box is clear of the window's edges. The frame's own cut nothing."""
    size = frame.square_size(scale)
    margins = np.where(np.equal(window, (0, 0, *size)), -MARGIN, MARGIN)
    return np.asarray((window + INWARD * margins) * np.tile(np.divide((frame.width, frame.height), size), 2))


def _taper(side: int) -> np.ndarray:
    """Objects count less towards the window's edges, where they are seen without their surroundings."""
    return 1 - np.linspace(-1, 1, side // CELL) ** 8
