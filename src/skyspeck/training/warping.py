"""Tiles seen under affine maps, with their labels.

A crop has so few labels that NumPy's time is in the number of calls, so many tiles are mapped at once.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.runtime.runner import PAD_VALUE
from skyspeck.training.batch import Tile

VISIBLE_ENOUGH = 0.45  # a cut object is a label if this much of it shows; below, it is ignored
SMALLEST_SIDE = 2.0
# Objects fill neither their box (1) nor only the ellipse in it (2): this norm bounds a shape in between.
ROUNDNESS = 1.5


def warped(tile: Tile, linear: np.ndarray, centre: np.ndarray, size: np.ndarray) -> Tile:
    """A tile of `size` that shows `tile` under the map `linear`, with the point `centre` in its middle."""
    return all_warped([tile], linear[None], centre[None], size[None], np.ones((1, 2)))[0]


def all_warped(
    tiles: Sequence[Tile], linears: np.ndarray, middles: np.ndarray, extents: np.ndarray, details: np.ndarray
) -> list[Tile]:
    """Each tile `warped`. `details` are the width and height of its pixels, in the units of its boxes."""
    shifts, from_pixels = extents / 2 - _applied(linears, middles), linears * details[:, None]
    # Boxes measure from pixel corners, OpenCV from pixel centres.
    to_source = np.linalg.inv(from_pixels)
    origins = _applied(to_source, 0.5 - shifts) - 0.5
    views = _sampled([tile.pixels for tile in tiles], to_source, origins, extents)

    parts = [part for tile in tiles for part in (tile.boxes, tile.ignored)]
    owners, is_region = np.divmod(np.arange(len(parts)).repeat([len(part) for part in parts]), 2)
    whole = _mapped(np.concatenate(parts), linears[owners], shifts[owners], np.where(is_region, 1, ROUNDNESS))
    boxes = whole.clip(0, np.tile(extents, 2)[owners])
    (width, height), (whole_width, whole_height) = sizes(boxes).T, sizes(whole).T
    narrower = np.minimum(width, height)
    kept = (width * height >= VISIBLE_ENOUGH * whole_width * whole_height) & (narrower >= SMALLEST_SIDE)
    kept &= is_region == 0
    class_ids = np.concatenate([tile.class_ids for tile in tiles])[kept[is_region == 0]]
    ignored = ~kept & (narrower > 0)

    def by_tile(rows: np.ndarray, chosen: np.ndarray) -> list[np.ndarray]:
        bounds = owners[chosen].searchsorted(np.arange(len(tiles) + 1)).tolist()
        return [rows[start:end] for start, end in pairwise(bounds)]

    labels = by_tile(boxes[kept], kept), by_tile(class_ids, kept), by_tile(boxes[ignored], ignored)
    return list(map(Tile, views, *labels, strict=True))


def _applied(linears: np.ndarray, points: np.ndarray) -> np.ndarray:
    return linears[..., 0] * points[:, :1] + linears[..., 1] * points[:, 1:]


def _sampled(
    images: Sequence[np.ndarray], to_source: np.ndarray, origins: np.ndarray, extents: np.ndarray
) -> list[np.ndarray]:
    """The part in view is copied out first: a warp that waits on memory for each row takes twice as long."""
    middles, reaches = origins + _applied(to_source, extents / 2), _applied(np.abs(to_source), extents / 2)
    firsts = (middles - reaches).astype(int).clip(0, np.array([image.shape[1::-1] for image in images]) - 1)
    parts = np.hstack([firsts, np.maximum((middles + reaches).astype(int) + 2, firsts + 1)]).tolist()
    matrices = np.dstack([to_source, origins - firsts])
    flags, grey = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (PAD_VALUE,) * 3
    return [
        cv2.warpAffine(image[top:bottom, left:right].copy(), matrix, size, flags=flags, borderValue=grey)
        for image, (left, top, right, bottom), matrix, size in zip(
            images, parts, matrices, extents.tolist(), strict=True
        )
    ]


def _mapped(boxes: np.ndarray, linears: np.ndarray, shifts: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """Upright boxes around mapped ones, each taken as a ball of its norm."""
    middles, halves, reaches = _applied(linears, centres(boxes)) + shifts, sizes(boxes) / 2, np.abs(linears)
    if np.count_nonzero(linears) == 2 * len(boxes):  # scaled, mirrored or turned by quarters: norms agree
        halves = _applied(reaches, halves)
    else:
        halves = ((halves[:, None] * reaches) ** norms[:, None, None]).sum(axis=2) ** (1 / norms[:, None])
    return np.hstack([middles - halves, middles + halves])
