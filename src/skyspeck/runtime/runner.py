"""What the Detector needs of a network, whichever engine runs it."""

from typing import Protocol

import cv2
import numpy as np

from skyspeck.core.card import Card

STRIDE = 32  # every network takes images whose sides are multiples of this
PAD_VALUE = 114  # the grey that fills an image up to those sides, in training and in detection


class Runner(Protocol):
    card: Card

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """RGB uint8 `[N, H, W, 3]` to float32 xyxy boxes `[N, cells, 4]` and scores `[N, cells, classes]`."""
        ...


def fixed_size(runner: Runner) -> tuple[int, int] | None:
    """The only width and height that the runner takes, one image at a time, if it was exported so."""
    return getattr(runner, "size", None)


def calls_at_once(runner: Runner) -> int:
    """How many threads are worth letting in together. On a processor, one call takes every core."""
    return getattr(runner, "calls_at_once", 1)


def pad_to_stride(pixels: np.ndarray, size: tuple[int, int] | None = None) -> np.ndarray:
    """Grey below and right of `[H, W, 3]`: up to `size` (width, height), or to multiples of the stride."""
    height, width = pixels.shape[:2]
    right, below = (size[0] - width, size[1] - height) if size else (-width % STRIDE, -height % STRIDE)
    if not right and not below:
        return pixels
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PAD_VALUE,) * 3)
