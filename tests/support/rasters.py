"""Small GeoTIFFs for tests."""

import numpy as np
import rasterio
from rasterio import Affine

UTM_33N = "EPSG:32633"


def utm_grid(metres):
    """North up, with the top left corner on the zone's central meridian, 15 degrees east."""
    return Affine(metres, 0, 500_000, 0, -metres, 5_000_000)


def write_raster(path, pixels, crs=UTM_33N, transform=None, mask=None, colorinterp=None, **profile):
    """`pixels` is `[H, W]` or `[H, W, bands]`."""
    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    count, height, width = bands.shape
    place = {"crs": crs, "transform": transform or utm_grid(0.05)}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **place, **profile
    ) as file:
        if colorinterp:
            file.colorinterp = [rasterio.enums.ColorInterp[name] for name in colorinterp]
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
    return path
