"""Training tiles made from other tiles: pasted, repeated and blended, with their labels."""

import functools

import cv2
import numpy as np

from skyspeck.core.boxes import coverage
from skyspeck.training.batch import Tile
from skyspeck.training.warping import VISIBLE_ENOUGH

FEATHER = 3  # pixels over which a pasted patch fades in, so that no seam gives it away


def pasted(tile: Tile, patch: Tile, rng: np.random.Generator) -> Tile:
    """`patch` laid over a random place in `tile`, whose pixels it changes."""
    height, width = patch.pixels.shape[:2]
    x, y = rng.integers((tile.pixels.shape[1] - width + 1, tile.pixels.shape[0] - height + 1))
    below = tile.pixels[y : y + height, x : x + width]
    cover = np.minimum.outer(_fade(height), _fade(width))
    below[:] = cv2.blendLinear(patch.pixels, below, cover, 1 - cover)
    offset = np.array([x, y, x, y])
    hidden = coverage(tile.boxes, offset + np.array([0, 0, width, height]))
    kept = hidden < 1 - VISIBLE_ENOUGH
    return Tile(
        tile.pixels,
        np.concatenate([tile.boxes[kept], patch.boxes + offset]),
        np.concatenate([tile.class_ids[kept], patch.class_ids]),
        np.concatenate([tile.ignored, tile.boxes[~kept & (hidden < 0.95)], patch.ignored + offset]),
    )


def in_a_row(tile: Tile, count: int, longest: int) -> Tile:
    """Up to `count` copies with their long sides together, as vehicles park, within `longest` pixels."""
    height, width = tile.pixels.shape[:2]
    count = min(count, longest // min(height, width))
    step = np.array([width, 0, width, 0] if width < height else [0, height, 0, height])
    offsets = np.arange(count)[:, None, None] * step
    return Tile(
        np.concatenate([tile.pixels] * count, axis=int(width < height)),
        (tile.boxes + offsets).reshape(-1, 4),
        np.tile(tile.class_ids, count),
        (tile.ignored + offsets).reshape(-1, 4),
    )


def blended(first: Tile, second: Tile, share: float) -> Tile:
    pixels = cv2.addWeighted(first.pixels, share, second.pixels, 1 - share, 0)
    return Tile(pixels, *(np.concatenate(pair) for pair in zip(first[1:], second[1:], strict=True)))


@functools.cache
def _fade(length: int) -> np.ndarray:
    steps = np.arange(1, length + 1, dtype=np.float32)
    return np.minimum(np.minimum(steps, steps[::-1]) / FEATHER, 1)
