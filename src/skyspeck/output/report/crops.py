"""The small pictures that a survey keeps of each view, as JPEG."""

import numpy as np
import simplejpeg

from skyspeck.core.boxes import centres, sizes
from skyspeck.media.frame import Frame
from skyspeck.media.resizing import reduction_for, resize

CROP_SIDE = 96
CONTEXT = 1.5  # a crop's side, in lengths of its box
LEAST_CROP = 24  # pixels of the source
QUALITY = 70


def crop_regions(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A square about each box, moved to lie inside the image, as xyxy."""
    sides = (CONTEXT * sizes(boxes).max(1, keepdims=True)).clip(LEAST_CROP).clip(max=min(size))
    corners = (centres(boxes) - sides / 2).clip(0, size - sides)
    return np.hstack([corners, corners + sides])


def crops_of(frame: Frame, boxes: np.ndarray) -> list[bytes]:
    """A picture of each box with its surroundings, at most CROP_SIDE pixels a side."""
    regions = crop_regions(boxes, (frame.width, frame.height))
    sides = sizes(regions)[:, 0]
    # A photo is decoded once for all of them, as large as the smallest needs.
    reduction = 1 if frame.is_mosaic else reduction_for(min(1, CROP_SIDE / sides.min(initial=1e9)))
    windows = (regions / reduction).astype(int).tolist()
    crops = [b""] * len(boxes)
    for row in np.argsort(regions[:, 1]).tolist():  # from the top down, which is how a raster is stored
        pixels = frame.read(1 / reduction, tuple(windows[row]))
        crops[row] = as_jpeg(resize(pixels, (min(len(pixels), CROP_SIDE),) * 2))
    return crops


def as_jpeg(pixels: np.ndarray) -> bytes:
    return simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), QUALITY, colorsubsampling="420")
