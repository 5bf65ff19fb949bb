"""Reading photos, upright and as 8-bit RGB."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import atomic_path
from skyspeck.media.contrast import Contrast
from skyspeck.media.orientation import swaps_sides, upright_pixels
from skyspeck.media.resizing import reduction_for, resize, scaled_size

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif"})
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF")
MAX_PIXELS = 500_000_000  # DOTA reaches 20,000 pixels a side
# What Pillow raises on damaged bytes.
DAMAGE_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    IndexError,
    RuntimeError,
    struct.error,
)

# Pillow refuses at twice its limit, and warns from the limit on: by default, of a 100-megapixel camera.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # damaged metadata, sound pixels


def photo_size(path: Path) -> tuple[int, int]:
    """Upright width and height, from the header alone."""
    with open_photo(path) as image:
        return upright_size(image)


def read_photo(path: Path, scale: float = 1.0) -> np.ndarray:
    """Upright RGB uint8 `[H, W, 3]`, each side resized to `round(side * scale)`."""
    with open_photo(path) as image:
        size = scaled_size(upright_size(image), scale)
        return resize(decode(image, scale), size)


def save_photo(path: Path, pixels: np.ndarray, **options: Any) -> None:
    """Write RGB pixels in the format that the suffix names. `options` are Pillow's."""
    suffix = path.suffix.lower()
    if suffix in (".jpg", ".jpeg") and not options:  # full colour resolution keeps thin lines their colour
        data = simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 90, colorsubsampling="444")
    else:  # given a file, Pillow's encoders overlook a short write on a full disk
        Image.fromarray(pixels).save(
            encoded := io.BytesIO(), Image.registered_extensions()[suffix], **options
        )
        data = encoded.getvalue()
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)


@contextmanager
def open_photo(path: Path) -> Iterator[Image.Image]:
    """The photo with only its header read. Whatever goes wrong with the file in the block is named."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        limit = f"a photo may have {MAX_PIXELS // 10**6} megapixels"
        raise SkyspeckError(f"{path} is too large: {limit}; save it as a TIFF, which has no limit") from error
    except UnidentifiedImageError as error:
        cause = "it is in no known image format" if Path(path).stat().st_size else "it is empty"
        raise SkyspeckError(f"{path} is not a readable image: {cause}") from error
    except DAMAGE_ERRORS as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise SkyspeckError(f"{path} is not a readable image: {cause}") from error


def upright_size(image: Image.Image) -> tuple[int, int]:
    return (image.height, image.width) if swaps_sides(_orientation(image)) else image.size


def decode(image: Image.Image, scale: float = 1.0) -> np.ndarray:
    """Upright RGB uint8, at full size or (a JPEG only) smaller by a power of two that `scale` allows."""
    orientation = _orientation(image)
    pixels = _clean_jpeg(image, min(8, reduction_for(scale)))
    if pixels is None:
        pixels = _deep_colour(image)
    if pixels is None:
        pixels = _any_mode(image)
    return upright_pixels(pixels, orientation)


def as_rgb(samples: np.ndarray) -> np.ndarray:
    """`[H, W]` or `[H, W, bands]` of any number type. Bands after the third, or a second alone, are left."""
    if samples.ndim == 3:
        samples = samples[..., :3] if samples.shape[2] >= 3 else samples[..., 0]
    if samples.dtype != np.uint8:
        samples = Contrast.of(samples).apply(samples)
    return samples if samples.ndim == 3 else cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)


def _orientation(image: Image.Image) -> int:
    """The turn still to be made. Pillow itself turns a TIFF, and would decode a PNG to look for a tag."""
    if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
        return 1
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _undecoded_bytes(image: Image.Image) -> bytes | None:
    """The whole file, unless the image came from none or has been loaded, and so perhaps edited."""
    file: io.IOBase | None = getattr(image, "fp", None)
    drafted = getattr(image, "decoderconfig", None)
    if not file or not getattr(image, "tile", None) or image.tell() or drafted:
        return None
    file.seek(0)
    return file.read()


def _clean_jpeg(image: Image.Image, reduction: int) -> np.ndarray | None:
    """The fast way. It balks at any flaw; Pillow then passes the harmless ones and refuses a cut file."""
    if image.format not in ("JPEG", "MPO") or image.mode == "CMYK" or not (data := _undecoded_bytes(image)):
        return None
    width, height = (math.ceil(side / reduction) if reduction > 1 else 0 for side in image.size)
    try:
        return simplejpeg.decode_jpeg(data, min_width=width, min_height=height)
    except ValueError as flaw:
        if "premature end of data" in str(flaw):  # Pillow would fill the rest with grey
            raise
        return None


def _deep_colour(image: Image.Image) -> np.ndarray | None:
    """Of 16-bit colour, Pillow keeps the high bytes alone: 12-bit data would come out nearly black."""
    tiles = getattr(image, "tile", None)
    if image.mode not in ("RGB", "RGBA") or not tiles or ";16" not in str(tiles[0].args):
        return None
    if image.format == "BMP" or not (data := _undecoded_bytes(image)):  # a BMP's 16 bits hold all three bands
        return None
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    return None if samples is None else as_rgb(samples[..., 2::-1])


def _any_mode(image: Image.Image) -> np.ndarray:
    if image.mode in ("RGB", "L", "F") or image.mode.startswith("I"):
        return as_rgb(np.asarray(image))
    return as_rgb(np.asarray(image.convert("RGBA" if image.mode in ("P", "PA") else "RGB")))
