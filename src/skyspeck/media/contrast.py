"""Bringing 16-bit, thermal and floating-point samples to 8 bits, alike in training and in detection."""

from dataclasses import dataclass

import numpy as np

SAMPLES = 250_000  # enough to place a percentile
LEAST_REACH = 64  # integer levels


@dataclass(frozen=True)
class Contrast:
    """The sample values that become 0 and 255. All bands share them, so colours keep their balance."""

    low: float = 0.0
    high: float = 255.0

    @classmethod
    def of(cls, samples: np.ndarray, extremes_unseen: bool = False) -> Contrast:
        """The range of the finite samples, less outliers that would flatten the rest.

        Percentiles alone would clip a warm person, who fills a thousandth of the frame, to the level of the
        noise; the full range would let one hot pixel blacken it. So the range may reach a little beyond them.
        With `extremes_unseen`, the samples are part of a larger image, and that headroom is always left.
        """
        whole_numbers = samples.dtype.kind != "f"
        values = samples.ravel() if whole_numbers else samples[np.isfinite(samples)]
        if not values.size:
            return cls()
        # A step that shares no factor with the number of bands visits all of them.
        low, high = np.percentile(values[:: values.size // SAMPLES // 6 * 6 + 1].astype(np.float64), [1, 99])
        reach = max((high - low) / 2, LEAST_REACH if whole_numbers else 0)
        least, most = float(values.min()), float(values.max())
        if not reach:
            return cls(least, most if most > least else least + 1)
        low, high = max(least, low - reach), high + reach if extremes_unseen else min(most, high + reach)
        return cls(float(low), float(high if high > low else low + 1))

    def apply(self, samples: np.ndarray) -> np.ndarray:
        """uint8 of the same shape; NaN becomes 0."""
        with np.errstate(over="ignore", invalid="ignore"):
            levels = np.subtract(samples, self.low, dtype=np.promote_types(samples.dtype, np.float32))
            levels *= 255 / (self.high - self.low)
        levels += 0.5
        return np.fmin(np.fmax(levels, 0, out=levels), 255, out=levels).astype(np.uint8)
