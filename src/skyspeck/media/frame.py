"""A frame: an upright image that can be read by window, at any size."""

import math
import os
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from skyspeck.core.card import NOT_WORTH_RESIZING
from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.media.georeference import Georeference
from skyspeck.media.photo import as_rgb, decode, open_photo, upright_size
from skyspeck.media.photo_pose import photo_ground_resolution
from skyspeck.media.resizing import Size, Window, halve_toward, resample, resize, scaled_size

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray

GEO_TAGS = frozenset({33550, 33922, 34264, 34735, 42113})  # scale, tie points, matrix, keys, nodata
WORLD_FILES = (".tfw", ".tifw", ".tiffw", ".wld")  # GDAL takes a georeference from these, and from .aux.xml
RASTER_PIXELS = 120_000_000  # a larger TIFF is read by window
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # classic and BigTIFF, in either byte order


class Patch(NamedTuple):
    pixels: np.ndarray  # [H, W, 3] RGB uint8
    valid: np.ndarray | None = None  # [H, W] uint8: 1 for data, 0 for nodata; None if all is data


class Frame:
    """What photos and rasters share. Used as a context manager, it closes its file."""

    width: int
    height: int
    path: Path | None = None
    ground_resolution: float | None = None  # metres a pixel
    georeference: Georeference | None = None
    is_mosaic = False  # then its size says nothing about the size of its objects
    rows_at_once: int | None = None  # the most source rows that a window should span

    def patch(self, size: Size, window: Window) -> Patch | None:
        """A window of the frame as if resized to `size`; None if it holds no data. Thread-safe."""
        raise NotImplementedError

    def read(self, scale: float = 1.0, window: Window | None = None) -> np.ndarray:
        """RGB uint8 pixels of the scaled frame, or of a window inside it."""
        size = scaled_size((self.width, self.height), scale)
        left, top, right, bottom = window or (0, 0, *size)
        patch = self.patch(size, (left, top, right, bottom))
        return patch.pixels if patch else np.zeros((bottom - top, right - left, 3), np.uint8)

    def square_size(self, scale: float) -> Size:
        """The size at `scale`, stretched to make pixels square on the ground: in degrees, they are not."""
        wide, tall = self.georeference.pixel_metres if self.georeference else (1, 1)
        stretch = math.sqrt(wide / tall) if max(wide / tall, tall / wide) > NOT_WORTH_RESIZING else 1
        return max(1, round(self.width * scale * stretch)), max(1, round(self.height * scale / stretch))

    def close(self) -> None:
        pass

    def __enter__(self) -> Frame:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class Pixels(Frame):
    """A frame in memory."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.height, self.width = pixels.shape[:2]
        self._pixels = pixels
        self._halved: dict[Size, np.ndarray] = {}
        self._lock = threading.Lock()

    def patch(self, size: Size, window: Window) -> Patch:
        with self._lock:
            if size not in self._halved:
                self._halved = {size: halve_toward(self._at_least(size), size)}
            pixels = self._halved[size]
        if window == (0, 0, *size):
            return Patch(resize(pixels, size))
        region = np.multiply(window, np.tile(np.divide(pixels.shape[1::-1], size), 2))
        return Patch(resample(pixels, region, (window[2] - window[0], window[3] - window[1])))

    def _at_least(self, size: Size) -> np.ndarray:
        return self._pixels


class Photo(Pixels):
    """A photo file, decoded when it is first read, and no larger than it need be."""

    def __init__(self, path: Path, header: Image.Image) -> None:
        super().__init__(np.empty((0, 0, 3), np.uint8))
        self.path: Path = path
        self.width, self.height = upright_size(header)
        self.ground_resolution = photo_ground_resolution(header)

    def _at_least(self, size: Size) -> np.ndarray:
        scale = min(1, max(size[0] / self.width, size[1] / self.height))
        if self._pixels.shape[1] < 0.99 * scale * self.width:
            with open_photo(self.path) as image:
                self._pixels = decode(image, scale)
        return self._pixels


def open_frame(image: ImageLike) -> Frame:
    """A file with only its header read, a PIL image, or an RGB array."""
    if isinstance(image, np.ndarray):
        return Pixels(_checked(image))
    if isinstance(image, Image.Image):
        try:
            return Pixels(_checked(decode(image)))
        except (OSError, ValueError) as error:
            raise SkyspeckError(f"the PIL image cannot be read: {error}") from error
    if not isinstance(image, str | os.PathLike):
        raise SkyspeckError(f"an image is a path, a PIL image or an array, not a {type(image).__name__}")
    path = Path(image)
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        raise SkyspeckError(f"{path} is a folder: give it to Detector.stream or skyspeck.detect")
    if is_raster(path):
        require_extra("geo", f"{path} is no plain photo, and reading it as a raster")
        from skyspeck.media.raster import Raster

        return Raster(path)
    with open_photo(path) as header:
        return Photo(path, header)


def is_raster(image: ImageLike) -> bool:
    """Whether this is a TIFF file that is georeferenced, huge, or laid out in a way that only GDAL reads."""
    if not isinstance(image, str | os.PathLike):
        return False
    tiff = Path(image)
    if tiff.suffix.lower() not in (".tif", ".tiff") or not (os.access(tiff, os.R_OK) and tiff.is_file()):
        return False
    with tiff.open("rb") as file:
        if file.read(4) not in TIFF_SIGNATURES:
            return False
    sidecars = (f"{tiff.suffix}.aux.xml", *WORLD_FILES, *map(str.upper, WORLD_FILES))
    try:
        with open_photo(tiff) as header:
            tags = getattr(header, "tag_v2", {})
            return (
                not GEO_TAGS.isdisjoint(tags)
                or any(tiff.with_suffix(suffix).exists() for suffix in sidecars)
                or header.width * header.height > RASTER_PIXELS
                or tags.get(ExifTags.Base.SamplesPerPixel, 1) > len(header.getbands())
                or (
                    tags.get(ExifTags.Base.PlanarConfiguration) == 2
                    and tags[ExifTags.Base.BitsPerSample][0] > 8
                )
            )
    except SkyspeckError:
        return True


def _checked(pixels: np.ndarray) -> np.ndarray:
    bands = pixels.shape[2] if pixels.ndim == 3 else 1
    if (
        pixels.ndim not in (2, 3)
        or bands not in (1, 3, 4)
        or not pixels.size
        or pixels.dtype.kind not in "uif"
    ):
        raise SkyspeckError(f"an image array is RGB uint8 [H, W, 3], not {pixels.dtype} {list(pixels.shape)}")
    return np.ascontiguousarray(as_rgb(pixels))
