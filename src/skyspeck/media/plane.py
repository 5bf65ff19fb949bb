"""Metres east and north of a point, for working within a few kilometres of it."""

import math
from dataclasses import dataclass

import numpy as np

METRES_A_FOOT = 0.3048
EQUATORIAL_RADIUS = 6378137.0  # WGS 84
ECCENTRICITY_SQUARED = 6.69437999014e-3


@dataclass(frozen=True)
class Plane:
    lon: float
    lat: float

    @property
    def metres_a_degree(self) -> np.ndarray:
        """Of longitude and of latitude, on the ellipsoid."""
        lat = math.radians(self.lat)
        flattening = 1 - ECCENTRICITY_SQUARED * math.sin(lat) ** 2
        radii = np.array([math.cos(lat), (1 - ECCENTRICITY_SQUARED) / flattening])
        return np.radians(radii * EQUATORIAL_RADIUS / math.sqrt(flattening))

    def metres(self, lonlat: np.ndarray) -> np.ndarray:
        """Longitude and latitude `[..., 2]` to east and north."""
        return wrapped(lonlat - np.array([self.lon, self.lat])) * self.metres_a_degree

    def lonlat(self, metres: np.ndarray) -> np.ndarray:
        """East and north `[..., 2]` to longitude and latitude."""
        return wrapped(metres / self.metres_a_degree + [self.lon, self.lat])


def wrapped[Angles: (float, np.ndarray)](degrees: Angles) -> Angles:
    """The same angle, from -180 up to 180."""
    return (degrees + 180) % 360 - 180
