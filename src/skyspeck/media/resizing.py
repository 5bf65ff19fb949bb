"""Resizing pixels, whole or by window, alike in training and in detection."""

import math

import cv2
import numpy as np

Size = tuple[int, int]  # width, height
Window = tuple[int, int, int, int]  # left, top, right, bottom


def scaled_size(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def reduction_for(scale: float) -> int:
    """The largest power of two by which an image may shrink and still hold every pixel of this scale."""
    return 2 ** max(0, math.floor(0.01 - math.log2(scale)))


def rescale(pixels: np.ndarray, scale: float) -> np.ndarray:
    return resize(pixels, scaled_size((pixels.shape[1], pixels.shape[0]), scale))


def resize(pixels: np.ndarray, size: Size) -> np.ndarray:
    pixels = halve_toward(pixels, size)
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)


def halve_toward(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Come within a factor of two of `size`, from where linear interpolation skips no pixel."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = halved(pixels)
    return pixels


def halved(pixels: np.ndarray) -> np.ndarray:
    """Halving averages, several times as fast as averaging by any other factor."""
    return cv2.resize(pixels, (max(1, pixels.shape[1] // 2), max(1, pixels.shape[0] // 2)))


def resample(pixels: np.ndarray, region: np.ndarray, size: Size) -> np.ndarray:
    """The part of `pixels` inside the xyxy `region`, which may cut through pixels, at `size`."""
    corner, step = region[:2], (region[2:] - region[:2]) / size
    if np.allclose(step, 1, rtol=0, atol=1e-9) and np.allclose(corner, corner.round(), rtol=0, atol=1e-6):
        left, top = corner.round().astype(int)
        return pixels[top : top + size[1], left : left + size[0]]
    to_source = np.column_stack([np.diag(step), corner + step / 2 - 0.5])  # between the centres of pixels
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
