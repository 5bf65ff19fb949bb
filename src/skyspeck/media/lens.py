"""Which way each pixel looks."""

import math
from dataclasses import dataclass

import numpy as np

from skyspeck.media.orientation import to_sensor
from skyspeck.media.resizing import Size

FILM_DIAGONAL = math.hypot(36, 24)  # millimetres; equivalent focal lengths keep the diagonal's angle
UNDISTORTION_STEPS = 40


@dataclass(frozen=True)
class Lens:
    """A pinhole with Brown distortion. Lengths are in long sides of the image, so resizing changes nothing.

    A direction is `(right, down)` for each unit ahead, along the sensor's axes.
    """

    focal: float
    focal_error: float = 0.03  # standard deviation, as a share of the focal length
    centre: tuple[float, float] = (0.0, 0.0)  # the optical centre, from the middle of the sensor
    distortion: tuple[float, ...] = ()  # k1, k2, p1, p2, k3

    @classmethod
    def from_equivalent(cls, millimetres: float, aspect: float = 4 / 3, error: float = 0.03) -> Lens:
        """From a 35 mm equivalent focal length, for an image as wide as a sensor of this `aspect`."""
        return cls(millimetres / FILM_DIAGONAL * math.hypot(1, 1 / aspect), error)

    @classmethod
    def from_fov(cls, degrees: float) -> Lens:
        """From the field of view across the image's long side."""
        return cls(0.5 / math.tan(math.radians(degrees) / 2))

    def directions(self, pixels: np.ndarray, size: Size, orientation: int = 1) -> np.ndarray:
        """Upright pixels `[N, 2]` to directions `[N, 2]`."""
        offsets = (pixels - np.divide(size, 2)) / max(size) @ to_sensor(orientation).T
        bent = (offsets - self.centre) / self.focal
        straight = bent
        for _ in range(UNDISTORTION_STEPS if self.distortion else 0):
            straight = (straight + bent - self._bend(straight)).clip(-3, 3)
        return straight

    def pixels(self, directions: np.ndarray, size: Size, orientation: int = 1) -> np.ndarray:
        """Directions `[N, 2]` to upright pixels `[N, 2]`; NaN for those well outside the lens's view."""
        if self.distortion:
            # The polynomial folds back beyond the corners, and would bring far directions into the image.
            corner = np.square(self.directions(np.array([[0, 0], size]), size, orientation)).sum(1).max()
            outside = np.square(directions).sum(1, keepdims=True) > 1.1 * corner
            directions = self._bend(np.where(outside, np.nan, directions))
        offsets = (directions * self.focal + self.centre) @ to_sensor(orientation)
        return offsets * max(size) + np.divide(size, 2)

    def _bend(self, directions: np.ndarray) -> np.ndarray:
        k1, k2, p1, p2, k3 = self.distortion
        r2 = np.square(directions).sum(1, keepdims=True)
        tangential = np.array([p2, p1])
        gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (directions @ tangential)[:, None]
        return directions * gain + r2 * tangential
