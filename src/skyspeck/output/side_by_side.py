"""Two models' results on one image, next to each other."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.core.detections import Detections
from skyspeck.output.drawing import draw, draw_text

GAP = 6  # pixels between the panels
RING, RING_EDGE = (255, 255, 255), (0, 0, 0)


class Panel(NamedTuple):
    title: str
    found: Detections  # in pixels of the picture
    alone: np.ndarray  # [N] bool: the other model has no box on this object


def side_by_side(pixels: np.ndarray, panels: Sequence[Panel]) -> np.ndarray:
    """The RGB picture once for each panel, under its title, with a ring around what only that model found."""
    size = max(13, pixels.shape[1] // 60)
    drawn = [_drawn(pixels, panel, size) for panel in panels]
    return np.hstack([np.pad(picture, ((0, 0), (0, GAP), (0, 0))) for picture in drawn])[:, :-GAP]


def _drawn(pixels: np.ndarray, panel: Panel, size: int) -> np.ndarray:
    picture, boxes = pixels.copy(), panel.found.boxes[panel.alone]
    rings = np.column_stack([centres(boxes), np.hypot(*sizes(boxes).T) / 2 + 4]).round().astype(int).tolist()
    for colour, thickness in ((RING_EDGE, 2), (RING, 1)):  # the dark edge shows on snow and in thermal images
        for x, y, radius in rings:
            cv2.circle(picture, (x, y), radius, colour, thickness, cv2.LINE_AA)
    heading = np.zeros((2 * size, pixels.shape[1], 3), np.uint8)
    text = f"{panel.title}: {len(panel.found)} found, {len(boxes)} by this model alone (ringed)"
    draw_text(heading, text, (0, size // 3), size=size)
    return np.vstack([heading, draw(picture, panel.found)])
