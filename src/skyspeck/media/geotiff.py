"""Opening a TIFF with GDAL, for pictures and terrain models alike: locally, and within limits."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from skyspeck.core.errors import SkyspeckError

MAX_SIDE = 1_000_000
MAX_BLOCK_BYTES = 2**30  # GDAL unpacks a tile or a strip whole

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio")


@contextmanager
def naming_faults(path: Path, what: str) -> Iterator[None]:
    """Whatever GDAL finds wrong in the block becomes one line."""
    try:
        yield
    except (RasterioError, CPLE_BaseError, CRSError, UnicodeDecodeError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise SkyspeckError(f"{path} is not a readable {what}: {cause}") from error
    except UnicodeEncodeError as error:
        raise SkyspeckError(f"{path} must be renamed: GDAL opens only paths that are UTF-8") from error


def open_geotiff(path: Path) -> rasterio.DatasetReader:
    # The driver is named because other formats under this suffix could point GDAL at the network.
    file = rasterio.open(path.resolve(), driver="GTiff")
    if "complex" in file.dtypes[0]:
        raise SkyspeckError(f"{path} holds complex numbers, not a picture")
    if max(file.shape) > MAX_SIDE or math.prod(file.block_shapes[0]) * pixel_bytes(file) > MAX_BLOCK_BYTES:
        limits = f"{MAX_SIDE:,} pixels a side and {MAX_BLOCK_BYTES >> 30} GB in one tile or strip"
        raise SkyspeckError(f"{path} is too large: a raster may have {limits}")
    return file


def pixel_bytes(file: rasterio.DatasetReader) -> int:
    return file.count * np.dtype(file.dtypes[0]).itemsize
