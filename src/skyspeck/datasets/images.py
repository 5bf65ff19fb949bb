"""A dataset's images: photos, and those TIFFs that only the raster reader opens."""

from pathlib import Path

import numpy as np

from skyspeck.core.errors import SkyspeckError, has_extra
from skyspeck.datasets.dataset import Problem
from skyspeck.media.frame import is_raster, open_frame
from skyspeck.media.photo import photo_size, read_photo


def image_size(path: Path) -> tuple[int, int]:
    try:
        return photo_size(path)
    except SkyspeckError:
        if not is_raster(path):
            raise
    with open_frame(path) as frame:
        return frame.width, frame.height


def read_image(path: Path, scale: float) -> np.ndarray:
    """The pixels that detection sees. Without the geo extra, a GeoTIFF that Pillow opens is a photo."""
    try:
        if not (is_raster(path) and has_extra("geo")):
            return read_photo(path, scale)
    except SkyspeckError:
        if not is_raster(path):
            raise
    with open_frame(path) as frame:
        return frame.read(scale)


def broken_image(image: Path, error: SkyspeckError | str) -> Problem:
    cause = str(error).removeprefix(str(image)).removeprefix(" is not a readable image").strip(": ")
    return Problem("broken image", image, None, cause, "lost")
