"""What the Detector needs of a network, whichever engine runs it."""

from typing import Protocol

import numpy as np

from skyspeck.core.card import Card

STRIDE = 32  # every network takes images whose sides are multiples of this
PAD_VALUE = 114  # the grey that fills an image up to those sides, in training and in detection


class Runner(Protocol):
    card: Card

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """RGB uint8 `[N, H, W, 3]` to float32 xyxy boxes `[N, cells, 4]` and scores `[N, cells, classes]`."""
        ...
