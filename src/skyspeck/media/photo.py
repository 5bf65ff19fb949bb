"""Reading photos, upright and as 8-bit RGB."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from skyspeck.core.errors import SkyspeckError

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif"})


def photo_size(path: Path) -> tuple[int, int]:
    """Upright width and height, from the header alone."""
    try:
        with Image.open(path) as image:
            return image.size[::-1] if image.getexif().get(274, 1) > 4 else image.size
    except OSError as error:
        raise SkyspeckError(f"{path} is not a readable image: {error}") from error


def read_photo(path: Path, scale: float = 1.0) -> np.ndarray:
    """Upright RGB uint8 `[H, W, 3]`, each side resized to `round(side * scale)`."""
    try:
        with Image.open(path) as image:
            return rescale(np.asarray(ImageOps.exif_transpose(image).convert("RGB")), scale)
    except OSError as error:
        raise SkyspeckError(f"{path} is not a readable image: {error}") from error


def rescale(pixels: np.ndarray, scale: float) -> np.ndarray:
    if scale == 1:
        return pixels
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)
