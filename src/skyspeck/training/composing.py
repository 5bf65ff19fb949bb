"""Training tiles made from other tiles: pasted, repeated, blended and warped, with their labels."""

import cv2
import numpy as np

from skyspeck.core.boxes import centres, coverage, sizes
from skyspeck.runtime.runner import PAD_VALUE
from skyspeck.training.batch import Tile

VISIBLE_ENOUGH = 0.45  # a cut object is a label if this much of it shows; below, it is ignored
SMALLEST_SIDE = 2.0
FEATHER = 3  # pixels over which a pasted patch fades in, so that no seam gives it away
# Objects fill neither their box (1) nor only the ellipse in it (2): this norm bounds a shape in between.
ROUNDNESS = 1.5


def warped(tile: Tile, linear: np.ndarray, centre: np.ndarray, size: np.ndarray, detail: np.ndarray) -> Tile:
    """A tile of `size` that shows `tile` under the map `linear`, with the point `centre` in its middle.

    `detail` is the length along x and y of one of the pixels, in the units of the boxes.
    """
    shift, from_pixels = size / 2 - linear @ centre, linear * detail
    # Boxes measure from pixel corners, OpenCV from pixel centres.
    matrix = np.column_stack([from_pixels, shift + from_pixels.sum(axis=1) / 2 - 0.5])
    pixels = _sampled(tile.pixels, matrix, *size.tolist())

    # Labels and ignored regions go as one array: with so few boxes, NumPy's time is in the number of calls.
    count = len(tile.boxes)
    norms = np.repeat([[ROUNDNESS], [1]], [count, len(tile.ignored)], axis=0)
    whole = _mapped(np.concatenate([tile.boxes, tile.ignored]), linear, shift, norms)
    boxes = np.minimum(np.maximum(whole, 0), np.concatenate([size, size]))
    (width, height), (whole_width, whole_height) = sizes(boxes).T, sizes(whole).T
    narrower = np.minimum(width, height)
    kept = (width * height >= VISIBLE_ENOUGH * whole_width * whole_height) & (narrower >= SMALLEST_SIDE)
    kept[count:] = False
    return Tile(pixels, boxes[kept], tile.class_ids[kept[:count]], boxes[~kept & (narrower > 0)])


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


def _sampled(pixels: np.ndarray, matrix: np.ndarray, width: int, height: int) -> np.ndarray:
    """The part in view is copied out first: a warp that waits on memory for each row takes twice as long."""
    inverse, spans = cv2.invertAffineTransform(matrix), []
    for row, length in zip(inverse, pixels.shape[1::-1], strict=True):
        per_x, per_y, origin = row.tolist()
        middle, reach = (
            origin + (per_x * width + per_y * height) / 2,
            (abs(per_x) * width + abs(per_y) * height) / 2,
        )
        first = min(max(int(middle - reach), 0), length - 1)
        spans.append(slice(first, max(int(middle + reach) + 2, first + 1)))
        row[2] -= first
    part, flags = pixels[spans[1], spans[0]].copy(), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, inverse, (width, height), flags=flags, borderValue=(PAD_VALUE,) * 3)


def _fade(length: int) -> np.ndarray:
    steps = np.arange(1, length + 1, dtype=np.float32)
    return np.minimum(np.minimum(steps, steps[::-1]) / FEATHER, 1)


def _mapped(boxes: np.ndarray, linear: np.ndarray, shift: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """Upright boxes around mapped ones, each taken as a ball of its norm, `[N, 1]`."""
    middles, halves, reach = centres(boxes) @ linear.T + shift, sizes(boxes) / 2, np.abs(linear)
    if np.count_nonzero(linear) == 2:  # under scaling, mirrors and quarter turns, every norm gives the same
        halves = halves @ reach.T
    else:
        halves = ((halves[:, None] * reach) ** norms[..., None]).sum(axis=2) ** (1 / norms)
    return np.concatenate([middles - halves, middles + halves], axis=1)
