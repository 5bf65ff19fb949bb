"""Decoded training images, in bounded memory."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from skyspeck.datasets.dataset import Sample
from skyspeck.datasets.images import read_image
from skyspeck.runtime.cores import usable_cores

POOL_BYTES = 3 * 2**30
STRIDE = 8  # images that enter together, so that several cores decode them


class ImagePool:
    """The images that a step may draw from: all of them if they fit in `limit` bytes, else a moving part.

    The part slides along a shuffled order, as fast as training consumes pixels, so that one decoding serves
    many crops. Each of `lanes` loader processes holds a part of its own. Which images a step sees depends on
    its number alone, so a resumed run repeats an unbroken one.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        scales: Sequence[float],
        pixels_per_step: int,
        lanes: int = 1,
        limit: int = POOL_BYTES,
    ) -> None:
        self.samples, self.scales, self.lanes = samples, scales, lanes
        source_pixels = np.array([sample.width * sample.height for sample in samples], float)
        held = 3 * source_pixels * np.square(scales)
        self.fits = held.sum() <= limit
        self.size = len(samples) if self.fits else max(1, int(limit / lanes / held.mean()))
        self.images_per_step = pixels_per_step / source_pixels.mean()
        self.order = np.random.default_rng(0).permutation(len(samples))
        self.decoded: dict[int, np.ndarray] = {}
        self._first: int | None = None

    def preload(self) -> None:
        """Decode a set that fits, on every core. Loader processes forked afterwards share the memory."""
        if self.fits:
            self._decode(self.order.tolist(), usable_cores())

    def move_to(self, step: int) -> np.ndarray:
        """The indices of the images open to `step`; the others are forgotten."""
        if self.fits:
            return self.order
        turn, lane = divmod(step, self.lanes)
        stride = min(STRIDE, self.size)
        first = lane * len(self.order) // self.lanes + int(turn * self.images_per_step / stride) * stride
        indices = self.order.take(np.arange(first, first + self.size), mode="wrap")
        if first != self._first:
            self._first, wanted = first, indices.tolist()
            self.decoded = {index: self.decoded[index] for index in wanted if index in self.decoded}
            missing = [index for index in wanted if index not in self.decoded]
            self._decode(missing, max(1, usable_cores() // self.lanes))
        return indices

    def pixels(self, index: int) -> np.ndarray:
        if index not in self.decoded:
            self.decoded[index] = read_image(self.samples[index].image, self.scales[index])
        return self.decoded[index]

    def _decode(self, indices: list[int], cores: int) -> None:
        with ThreadPoolExecutor(cores) as threads:
            list(threads.map(self.pixels, indices))
