"""Where a raster's pixels lie on the earth."""

import math
from dataclasses import dataclass

import numpy as np

from skyspeck.media.plane import Plane


@dataclass(frozen=True)
class Georeference:
    crs: str  # as WKT
    transform: tuple[float, ...]  # a to f, in x = a * column + b * row + c and y = d * column + e * row + f
    size: tuple[int, int]

    def lonlat(self, points: np.ndarray) -> np.ndarray:
        """Pixel x and y `[N, 2]` to WGS 84 longitude and latitude, in float64; NaN where there is none."""
        from rasterio import warp
        from rasterio._err import CPLE_BaseError

        matrix = np.reshape(self.transform, (2, 3))
        xs, ys = (np.asarray(points, np.float64).reshape(-1, 2) @ matrix[:, :2].T + matrix[:, 2]).T
        try:  # rasterio takes and gives the eastward axis first, whichever order a CRS declares
            places = np.column_stack(warp.transform(self.crs, "EPSG:4326", xs, ys))
        except CPLE_BaseError:
            return np.full((len(xs), 2), np.nan)
        places[~np.isfinite(places).all(axis=1) | (np.abs(places[:, 1]) > 90)] = np.nan
        places[places[:, 0] > 180, 0] -= 360
        return places

    @property
    def pixel_metres(self) -> tuple[float, float]:
        """The width and the height of the middle pixel on the ground, where a map unit may be no metre."""
        places = self.lonlat(np.divide(self.size, 2) + np.array([[0, 0], [1, 0], [0, 1]]))
        width, height = np.linalg.norm(Plane(*places[0]).metres(places[1:]), axis=1).tolist()
        return width, height

    @property
    def ground_resolution(self) -> float:
        """Metres a pixel; NaN where the raster lies nowhere on earth."""
        return math.sqrt(math.prod(self.pixel_metres))
