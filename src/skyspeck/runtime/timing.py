"""Comparing the speed of runners."""

import time
from collections.abc import Sequence

import numpy as np

from skyspeck.runtime.runner import Runner


def best_seconds(runners: Sequence[Runner], shape: tuple[int, ...], rounds: int) -> list[float]:
    """Each runner's quickest pass over `[N, H, W, 3]`. They take turns, so other work slows all alike."""
    images = np.zeros(shape, np.uint8)
    seconds = np.empty((rounds, len(runners)))
    for turn, position in np.ndindex(seconds.shape):
        start = time.perf_counter()
        runners[position](images)
        seconds[turn, position] = time.perf_counter() - start
    return seconds.min(axis=0).tolist()
