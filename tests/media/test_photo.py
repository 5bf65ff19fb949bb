import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support.blobs import scene

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.images import read_image
from skyspeck.media.frame import open_frame
from skyspeck.media.photo import decode, open_photo, photo_size, read_photo, save_photo
from skyspeck.media.resizing import rescale

UPRIGHT = scene(96, 64, [(8, 16, 40, 32)])
NOISE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)


def assert_alike(pixels, expected, mean_error=3):
    assert pixels.shape == expected.shape and pixels.dtype == np.uint8
    assert cv2.absdiff(pixels, expected).mean() < mean_error


def encoded(pixels, format, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_upright(tmp_path, suffix, orientation):
    undoing = Image.fromarray(UPRIGHT)
    undoing.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(undoing)))
    exif = Image.Exif()
    exif[274] = orientation
    stored.save(path := tmp_path / f"photo.{suffix}", exif=exif)
    assert photo_size(path) == (96, 64)
    assert_alike(read_photo(path), UPRIGHT)
    assert_alike(read_photo(path, 0.5), rescale(UPRIGHT, 0.5))
    assert_alike(open_frame(path).read(), UPRIGHT)
    with Image.open(path) as image:
        assert_alike(open_frame(image).read(), UPRIGHT)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("L", "a.JPG"),
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("P", "a.png"),
        ("RGBA", "a.png"),
        ("LA", "a.png"),
        ("1", "a.png"),
        ("RGB", "a.bmp"),
    ],
)
def test_every_mode_reads_as_rgb(tmp_path, mode, name):
    image = Image.fromarray(UPRIGHT).convert(mode)
    image.save(tmp_path / name)
    assert_alike(read_photo(tmp_path / name), np.asarray(image.convert("RGB")))


def test_a_jpeg_with_a_preview_and_a_png_under_another_name(tmp_path):
    preview = Image.new("RGB", (8, 8))
    (tmp_path / "DJI.JPG").write_bytes(encoded(UPRIGHT, "MPO", save_all=True, append_images=[preview]))
    (tmp_path / "png.jpg").write_bytes(encoded(UPRIGHT, "PNG"))
    for path in tmp_path.iterdir():
        assert_alike(read_photo(path), UPRIGHT)


def test_a_jpeg_is_decoded_no_larger_than_the_scale_needs(tmp_path):
    Image.fromarray(scene(803, 601, [(400, 304, 640, 480)])).save(path := tmp_path / "a.jpg")
    for scale, width in ((1, 803), (0.6, 803), (0.5, 402), (0.3, 402), (0.2, 201), (0.01, 101)):
        with open_photo(path) as image:
            assert decode(image, scale).shape[1] == width
        assert_alike(read_photo(path, scale), rescale(read_photo(path), scale), 6)


def test_a_frame_decodes_again_for_a_finer_look(tmp_path):
    Image.fromarray(NOISE).save(path := tmp_path / "a.jpg")
    frame = open_frame(path)
    frame.read(0.25)
    np.testing.assert_array_equal(frame.read(), read_photo(path))


@pytest.mark.parametrize("scale", [0.3, 0.5, 0.7, 1, 1.7])
def test_a_window_is_that_part_of_the_scaled_frame(scale):
    frame = open_frame(NOISE)
    assert_alike(frame.read(scale, (5, 3, 25, 15)), rescale(NOISE, scale)[3:15, 5:25], 1.5)


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_faint_warm_target_keeps_its_contrast_beside_a_hot_pixel(tmp_path, suffix, noise):
    samples = np.random.default_rng(0).normal(7400, noise, (256, 320)).round().astype(np.uint16)
    samples[100:106, 100:104] = 7420
    samples[0, 0] = 65535
    Image.fromarray(samples).save(path := tmp_path / f"a.{suffix}")
    pixels = read_photo(path)
    assert pixels[100:106, 100:104].min() - np.percentile(pixels, 99) > 40
    np.testing.assert_array_equal(open_frame(path).read(), pixels)
    np.testing.assert_array_equal(open_frame(samples).read(), pixels)


def test_floats_with_nan(tmp_path):
    celsius = np.full((64, 64), 20.0, np.float32)
    celsius[10:12, 10:12], celsius[40:], celsius[0, 0] = 20.5, np.nan, np.inf
    Image.fromarray(celsius).save(path := tmp_path / "a.tif")
    assert read_photo(path)[[10, 20, 50], 10, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_twelve_bit_colour_is_not_read_as_black(tmp_path, suffix):
    cv2.imwrite(path := tmp_path / f"a.{suffix}", UPRIGHT[..., ::-1].astype(np.uint16) * 16)
    assert_alike(read_photo(path), UPRIGHT)


def test_stray_bytes_before_the_end_of_a_jpeg_do_no_harm(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(encoded(UPRIGHT, "JPEG")[:-2] + b"\0" * 40 + b"\xff\xd9")
    assert_alike(read_photo(path), UPRIGHT)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<html>",
        encoded(NOISE, "JPEG")[:2000],
        encoded(NOISE, "JPEG")[:2000] + b"\xff\xd9",
        encoded(NOISE, "JPEG", progressive=True)[:2000],
        encoded(NOISE, "PNG")[:2000],
    ],
    ids=["empty", "text", "cut", "cut and closed", "cut progressive", "cut png"],
)
@pytest.mark.parametrize("scale", [1, 0.25])
def test_a_broken_photo_is_named(tmp_path, content, scale):
    (path := tmp_path / "broken.jpg").write_bytes(content)
    with pytest.raises(SkyspeckError, match=r"broken\.jpg is not a readable image: .+$"):
        read_photo(path, scale)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [25_000, 1_000_000])
def test_a_photo_past_the_limit_is_refused_by_its_header(tmp_path, side):
    png = encoded(NOISE, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    (path := tmp_path / "a.png").write_bytes(
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    )
    with pytest.raises(SkyspeckError, match="500 megapixels"):
        read_photo(path)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "BMP", "WEBP"]),
    st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4),
)
def test_damaged_bytes_give_pixels_or_a_clear_error(tmp_path, format, damage):
    exif = Image.Exif()
    exif[274] = 6
    content = bytearray(encoded(NOISE[:16, :16], format, exif=exif))
    for position, value in damage.items():
        content[position % len(content)] = value
    (path := tmp_path / f"a.{format[:3].lower()}").write_bytes(content)
    try:
        with open_frame(path) as frame:
            assert frame.read(1, (0, 0, 1, 1)).shape == (1, 1, 3)
    except SkyspeckError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("image", [np.zeros((3, 64, 64), np.uint8), np.zeros((0, 5, 3), np.uint8), None, [1]])
def test_what_is_no_image_is_refused(image):
    with pytest.raises(SkyspeckError, match="an image"):
        open_frame(image)


@pytest.mark.parametrize(("name", "options"), [("a.jpg", {}), ("a.jpg", {"quality": 95}), ("a.bmp", {})])
def test_a_write_that_is_cut_short_leaves_no_photo(tmp_path, name, options):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_photo(tmp_path / name, NOISE, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "kind"), [("a.png", np.uint16), ("a.tif", np.float32)])
def test_training_reads_deep_grey_as_detection_does(tmp_path, name, kind):
    samples = np.full((64, 96), 7400, kind)
    samples[10:14, 10:14], samples[0, 0] = 7420, np.nan if kind is np.float32 else 7400
    Image.fromarray(samples).save(tmp_path / name)
    pixels = read_image(tmp_path / name, 1)
    assert np.array_equal(pixels, open_frame(tmp_path / name).read()) and np.ptp(pixels[5:]) > 200
