"""GeoTIFF, BigTIFF and COG, read by window in memory that does not grow with the file."""

import functools
import itertools
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags, Resampling

from skyspeck.media.contrast import Contrast
from skyspeck.media.frame import Frame, Patch
from skyspeck.media.georeference import Georeference
from skyspeck.media.geotiff import naming_faults, open_geotiff, pixel_bytes
from skyspeck.media.resizing import Size, Window, halved, reduction_for, resample

CACHE_BYTES = (64 * 2**20, 320 * 2**20)  # least and most; GDAL's default is a twentieth of the machine's
WINDOW_ROWS = 2560  # that a row of windows spans, with the blocks that it cuts
NODATA_ROUNDING = 2e-6  # relative; -3.40282e38 stands for the lowest float32
CONTRAST_SPOTS, SPOT_SIDE = 64, 256


class Raster(Frame):
    is_mosaic = True

    def __init__(self, path: Path) -> None:
        self.path: Path = path
        self._lock = threading.Lock()
        self._cache_bytes = CACHE_BYTES[0]
        with self._reading():
            self._file = open_geotiff(path)
            self._read_header()

    def _read_header(self) -> None:
        file = self._file
        self.width, self.height = file.width, file.height
        self._block_height, self._block_width = file.block_shapes[0]
        # With a row of windows in the cache, no block is unpacked twice. Each window needs all its strips.
        row_bytes = self.width * pixel_bytes(file)
        if self._block_width >= self.width:
            self.rows_at_once = int(0.6 * CACHE_BYTES[1] / row_bytes)
            self._cache_bytes = CACHE_BYTES[1]
        elif WINDOW_ROWS * row_bytes <= CACHE_BYTES[1]:
            self._cache_bytes = max(CACHE_BYTES[0], WINDOW_ROWS * row_bytes)
        self._bands = _picture_bands(file)
        self._has_mask = MaskFlags.per_dataset in file.mask_flag_enums[self._bands[0] - 1]
        meanings = file.colorinterp
        self._alpha = meanings.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in meanings[1:] else None
        self._palette = None
        if meanings[0] == ColorInterp.palette:
            self._palette = np.array(list(file.colormap(1).values()), np.uint8)[:, :3]
        if file.crs and not file.transform.is_identity:
            place = Georeference(file.crs.to_wkt(), tuple(file.transform)[:6], (self.width, self.height))
            if place.ground_resolution > 0:
                self.georeference, self.ground_resolution = place, place.ground_resolution

    def patch(self, size: Size, window: Window) -> Patch | None:
        factors = np.tile(np.divide((self.width, self.height), size), 2)
        region = np.multiply(window, factors)
        reduction = reduction_for(1 / factors.min())
        spare = 0 if (factors == reduction).all() else 1
        low = (np.floor(region[:2] / reduction) - spare).clip(min=0).astype(int) * reduction
        high = ((np.ceil(region[2:] / reduction) + spare) * reduction).clip(max=(self.width, self.height))
        source: Window = (*low.tolist(), *high.astype(int).tolist())
        with self._reading():
            # GDAL shrinks from overviews, and in little memory; but OpenCV halves several times as fast.
            halve = reduction == 2 and self._file.dtypes[0] == "uint8" and not self._file.overviews(1)
            samples, valid = self._samples(source, 1 if halve else reduction)
            contrast = self._contrast
        if samples is None or (valid is not None and not valid.any()):
            return None
        if self._palette is not None:
            pixels = self._palette.take(samples[0], axis=0, mode="clip")
        else:
            bands = list(contrast.apply(samples) if contrast else samples)
            pixels = cv2.merge(bands if len(bands) == 3 else bands * 3)
        if valid is not None and (self._has_mask or self._alpha):  # what lies under a mask is no picture
            pixels = cv2.copyTo(pixels, valid)
        if halve:
            pixels, valid = halved(pixels), None if valid is None else halved(valid)
        inside = (region - np.tile(low, 2)) * np.tile(pixels.shape[1::-1] / (high - low), 2)
        wanted = (window[2] - window[0], window[3] - window[1])
        return Patch(
            resample(pixels, inside, wanted), None if valid is None else resample(valid, inside, wanted)
        )

    def close(self) -> None:
        with self._lock:
            self._file.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._lock, naming_faults(self.path, "raster"), rasterio.Env(GDAL_CACHEMAX=self._cache_bytes):
            yield

    def _samples(self, window: Window, reduction: int = 1) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The picture's bands `[bands, H, W]`, and where they hold data, as `Patch.valid` does."""
        if not self._is_stored(window):
            return None, None
        left, top, right, bottom = window
        options = {
            "window": ((top, bottom), (left, right)),
            "out_shape": (math.ceil((bottom - top) / reduction), math.ceil((right - left) / reduction)),
        }
        resampling = Resampling.average if self._palette is None else Resampling.nearest
        samples = self._file.read(self._bands, resampling=resampling, **options)
        valid = np.ones(samples.shape[1:], bool)
        if self._alpha:
            valid = self._file.read(self._alpha, **options) > 0
        elif self._has_mask:
            valid = self._file.read_masks(self._bands[0], **options) > 0
        nodata = self._file.nodata
        if samples.dtype.kind == "f":
            is_data = np.isfinite(samples)
            if nodata is not None:  # a file states it in decimals, often rounded; GDAL allows for that too
                with np.errstate(over="ignore", invalid="ignore"):
                    is_data &= ~np.isclose(samples, nodata, rtol=NODATA_ROUNDING, atol=0)
            valid &= is_data.any(axis=0)
        elif nodata is not None:
            valid &= (samples != (int(nodata) if nodata.is_integer() else nodata)).any(axis=0)
        return samples, None if valid.all() else valid.view(np.uint8)

    def _is_stored(self, window: Window) -> bool:
        """A sparse file leaves out its empty blocks, which is far quicker to ask than to read."""
        columns = range(window[0] // self._block_width, (window[2] - 1) // self._block_width + 1)
        rows = range(window[1] // self._block_height, (window[3] - 1) // self._block_height + 1)
        if any(self._has_block(column, row) for row, column in itertools.product(rows, columns)):
            return True
        # Nor is there an offset in a file cut short, where this raises, or for the rows of one huge strip.
        self._file.read(self._bands[0], window=((window[1], window[1] + 1), (window[0], window[0] + 1)))
        return self._block_height == 1 and self._has_block(0, 0) and not self._has_block(0, 1)

    def _has_block(self, column: int, row: int) -> bool:
        return bool(self._file.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", bidx=self._bands[0]))

    @functools.cached_property
    def _contrast(self) -> Contrast | None:
        """One stretch for the whole raster, from all of a small one, or spots spread over a large one."""
        if self._file.dtypes[0] == "uint8" or self._palette is not None:
            return None
        whole = self.width * self.height <= 4 * CONTRAST_SPOTS * SPOT_SIDE**2
        values = []
        for spot in [(0, 0, self.width, self.height)] if whole else self._spots():
            samples, valid = self._samples(spot)
            if samples is not None and (valid is None or valid.any()):
                values.append(samples.ravel() if valid is None else samples[:, valid > 0].ravel())
            if len(values) == CONTRAST_SPOTS:
                break
        if not values:
            return Contrast()
        return Contrast.of(np.concatenate(values), extremes_unseen=not whole and len(self._bands) == 1)

    def _spots(self) -> Iterator[Window]:
        """Every part of the raster, in a fixed but scattered order. In strips, a wide spot costs no more."""
        wide = self.width if self.rows_at_once else SPOT_SIDE
        tall = max(1, SPOT_SIDE**2 // wide)
        columns = math.ceil(self.width / wide)
        for spot in np.random.default_rng(0).permutation(columns * math.ceil(self.height / tall)):
            left, top = int(spot % columns) * wide, int(spot // columns) * tall
            yield left, top, min(left + wide, self.width), min(top + tall, self.height)


def _picture_bands(file: rasterio.DatasetReader) -> list[int]:
    """Red, green and blue where the file names them; else the first three bands, or the first alone."""
    for names in (file.descriptions, [meaning.name for meaning in file.colorinterp]):
        bands = {(name or "").strip().lower(): band for band, name in enumerate(names, 1)}
        if bands.keys() >= {"red", "green", "blue"}:
            return [bands["red"], bands["green"], bands["blue"]]
    return [1, 2, 3] if file.count - (file.colorinterp[-1] == ColorInterp.alpha) >= 3 else [1]
