"""Training tiles made of whole frames, with the geometry of the YOLO recipes."""

from collections.abc import Callable

import cv2
import numpy as np

from skyspeck.core.boxes import area, coverage, sizes
from skyspeck.datasets.dataset import Sample
from skyspeck.runtime.runner import PAD_VALUE
from skyspeck.training.batch import Tile

ZOOM = (0.5, 1.5)
SHIFT = 0.1  # of the tile's side, each way
LEAST_VISIBLE = 0.25  # the share of a cut box that must remain for it to stay a label
LEAST_SIDE = 2.0  # pixels

# Which point of each frame lies on the tile's anchor, as fractions of the frame's width and height.
CORNERS = ((1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.0, 0.0))
MIDDLE = ((0.5, 0.5),)


def mosaic_tile(
    draw: Callable[[], tuple[np.ndarray, Sample]], side: int, rng: np.random.Generator, mosaic: bool
) -> Tile:
    """Four frames that meet at a random point, or one frame near the middle; zoomed, shifted, maybe mirrored.

    `draw` gives a random frame, resized so that its long side is `side`, and its labels in source pixels.
    Boxes that end up mostly cut or too small to see become ignored regions.
    """
    zoom = rng.uniform(*ZOOM)
    anchor = side * (0.5 + rng.uniform(-SHIFT, SHIFT, 2))
    if mosaic:
        anchor += side * zoom * rng.uniform(-0.5, 0.5, 2)
    pixels: np.ndarray = np.full((side, side, 3), PAD_VALUE, np.uint8)
    parts = [_paste(pixels, *draw(), anchor.round(), held, zoom) for held in (CORNERS if mosaic else MIDDLE)]
    boxes, class_ids, ignored = (np.concatenate(column) for column in zip(*parts, strict=True))
    if rng.random() < 0.5:
        pixels, boxes, ignored = cv2.flip(pixels, 1), _mirrored(boxes, side), _mirrored(ignored, side)
    return Tile(pixels, boxes, class_ids, ignored)


def _paste(
    tile: np.ndarray,
    frame: np.ndarray,
    sample: Sample,
    anchor: np.ndarray,
    held: tuple[float, float],
    zoom: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Paint the visible part of a frame into the tile. Returns its boxes, class ids and ignored regions."""
    size = np.array(frame.shape[1::-1])
    origin = anchor - size * zoom * held
    target = np.concatenate([origin, origin + size * zoom]).round().clip(0, len(tile)).astype(int)
    source = ((target - np.tile(origin, 2)) / zoom).round().clip(0, np.tile(size, 2)).astype(int)
    if area(source) == 0 or area(target) == 0:
        return sample.boxes[:0], sample.class_ids[:0], sample.ignored[:0]
    visible = frame[source[1] : source[3], source[0] : source[2]]
    tile[target[1] : target[3], target[0] : target[2]] = cv2.resize(visible, sizes(target).tolist())

    # Both rectangles were rounded, so labels follow the mapping between them, not the nominal zoom.
    stretch = sizes(target) / sizes(source)
    gain = np.tile(stretch * size / (sample.width, sample.height), 2)
    shift = np.tile(target[:2] - source[:2] * stretch, 2)
    low, high = np.tile(target[:2], 2), np.tile(target[2:], 2)
    whole = sample.boxes * gain + shift
    boxes = whole.clip(low, high)
    kept = (coverage(whole, target) >= LEAST_VISIBLE) & (sizes(boxes) >= LEAST_SIDE).all(axis=1)
    ignored = np.concatenate([(sample.ignored * gain + shift).clip(low, high), boxes[~kept]])
    return boxes[kept], sample.class_ids[kept], ignored[area(ignored) > 0]


def _mirrored(boxes: np.ndarray, side: int) -> np.ndarray:
    return boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (side, 0, side, 0)
