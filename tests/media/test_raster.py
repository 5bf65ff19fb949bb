import math
import tracemalloc

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio import Affine
from support.blobs import BlobRunner, assert_boxes, scene
from support.rasters import UTM_33N, utm_grid, write_raster

from skyspeck import Detector, SkyspeckError
from skyspeck.core import errors
from skyspeck.datasets.images import read_image
from skyspeck.media.frame import open_frame
from skyspeck.media.photo import read_photo
from skyspeck.media.resizing import rescale

BOXES = [(40, 50, 70, 70), (300, 200, 330, 220)]
RGB = scene(400, 300, BOXES)
FULL = np.full((300, 400, 1), 255, np.uint8)


def detect(path, **options):
    return Detector(BlobRunner(**options), scale=1)(path)


@pytest.mark.parametrize(
    ("pixels", "profile"),
    [
        (RGB, {}),
        (RGB, {"tiled": True, "compress": "deflate", "bigtiff": "yes"}),
        (RGB, {"interleave": "band"}),
        (RGB, {"tiled": True, "compress": "jpeg", "photometric": "ycbcr"}),
        (np.dstack([RGB, FULL]), {"colorinterp": ["red", "green", "blue", "alpha"]}),
        (np.dstack([RGB, FULL * 0]), {"photometric": "minisblack"}),
        (
            np.dstack([RGB[..., ::-1], FULL, FULL]),
            {"colorinterp": ["blue", "green", "red", "undefined", "undefined"]},
        ),
        (RGB.astype(np.uint16) * 16, {}),
        (RGB.astype(np.int16) * 30 - 100, {"nodata": -9999}),
        (RGB / 255.0, {"nodata": math.nan}),
        (RGB, {"crs": None}),
    ],
)
@pytest.mark.parametrize("window", [None, (128, 128)])
def test_every_layout_gives_the_same_boxes(tmp_path, pixels, profile, window):
    assert_boxes(detect(write_raster(tmp_path / "a.tif", pixels, **profile), size=window), BOXES, 1)


def test_a_palette(tmp_path):
    path = write_raster(tmp_path / "a.tif", (RGB[..., 0] == 255).astype(np.uint8), photometric="palette")
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {0: (90, 90, 90), 1: (255, 0, 0)})
    np.testing.assert_array_equal(open_frame(path).read(), RGB)


@pytest.mark.parametrize("scale", [0.1, 0.25, 0.3, 0.7, 1, 2])
@pytest.mark.parametrize("driver", ["GTiff", "COG"])
def test_a_scaled_window_is_as_in_a_photo(tmp_path, scale, driver):
    ramp = (np.mgrid[:304, :400].sum(0) // 3).astype(np.uint8)
    rasterio.shutil.copy(
        write_raster(tmp_path / "a.tif", ramp), tmp_path / "b.tif", driver=driver, blocksize=128
    )
    with open_frame(tmp_path / "b.tif") as frame:
        assert (
            np.abs(
                frame.read(scale, (7, 5, 37, 27))[..., 0] - rescale(ramp, scale)[5:27, 7:37].astype(int)
            ).max()
            <= 2
        )


def test_thermal_contrast_is_that_of_training_and_alike_in_every_window(tmp_path):
    samples = np.full((300, 400), 7400, np.uint16)
    samples[100:106, 100:104] = 7420
    with open_frame(path := write_raster(tmp_path / "a.tif", samples)) as frame:
        np.testing.assert_array_equal(frame.read(), read_photo(path))
        assert frame.read(1, (96, 96, 128, 128)).max() == 255 and frame.read(1, (200, 0, 232, 32)).max() == 0


@pytest.mark.parametrize(
    ("fill", "stated"), [(-9999, -9999), (np.finfo("f4").min, -3.40282e38), (np.nan, np.nan)]
)
def test_training_and_detection_leave_the_same_nodata_out_of_the_contrast(tmp_path, fill, stated):
    samples = np.random.default_rng(0).normal(20, 1, (64, 96)).astype(np.float32)
    samples[:20] = fill
    with open_frame(path := write_raster(tmp_path / "a.tif", samples, nodata=stated)) as frame:
        assert frame.read()[20:].std() > 25
        np.testing.assert_array_equal(frame.read(), read_image(path, 1))


def test_a_georeference_in_a_file_beside_the_tiff(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.tif")
    grid = "<GeoTransform>500000,0.05,0,5000000,0,-0.05</GeoTransform>"
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset><SRS>EPSG:32633</SRS>{grid}</PAMDataset>")
    with open_frame(tmp_path / "a.tif") as frame:
        assert frame.georeference.lonlat(np.zeros(2))[0, 0] == pytest.approx(15)


def test_a_name_that_gdal_cannot_take_is_named(tmp_path):
    path = write_raster(tmp_path / "a.tif", RGB).rename(tmp_path / "caf\udce9.tif")
    with pytest.raises(SkyspeckError, match="must be renamed"):
        open_frame(path)


def test_nodata_takes_no_part_in_the_contrast_of_a_large_raster(tmp_path):
    samples = np.full((4200, 4200), 7400, np.uint16)
    samples[:, :3000], samples[2000:2006, 4000:4004] = 0, 7420
    with open_frame(write_raster(tmp_path / "a.tif", samples, nodata=0, tiled=True)) as frame:
        window = frame.read(1, (3990, 1990, 4020, 2020))
    assert int(window.max()) - int(window.min()) > 60


@pytest.mark.parametrize("marked_by", ["alpha", "mask"])
def test_nothing_is_found_under_a_mask(tmp_path, marked_by):
    left_half = FULL * (np.arange(400) < 200)[:, None].astype(np.uint8)
    if marked_by == "alpha":
        path = write_raster(tmp_path / "a.tif", np.dstack([RGB, left_half]), photometric="rgb", alpha="yes")
    else:
        path = write_raster(tmp_path / "a.tif", RGB, mask=left_half[..., 0])
    assert_boxes(detect(path), BOXES[:1])


def test_a_network_that_sees_things_in_nodata_is_overruled_and_spared_the_empty_windows(tmp_path):
    class Seer(BlobRunner):
        def _blobs(self, image):
            yield from (((x, 50, x + 20, 70), 0) for x in range(4, image.shape[1] - 30, 32))

    pixels = scene(1024, 128)
    pixels[:, 200:] = 0
    detector = Detector(Seer(size=(256, 128)), scale=1)
    found = detector(write_raster(tmp_path / "a.tif", pixels, nodata=0))
    assert len(found) == 6 and found.boxes.max() < 200
    assert len(detector.runner.shapes) <= 2


@pytest.mark.parametrize(
    "layout", [{"tiled": True, "blockxsize": 1024, "blockysize": 1024}, {"blockysize": 16}]
)
def test_a_sparse_raster_of_ten_gigapixels(tmp_path, layout):
    options = {"crs": UTM_33N, "transform": utm_grid(0.05), "sparse_ok": True, "bigtiff": "yes", "nodata": 0}
    with rasterio.open(
        path := tmp_path / "a.tif",
        "w",
        "GTiff",
        100_000,
        100_000,
        3,
        dtype="uint8",
        compress="packbits",
        **options,
        **layout,
    ) as file:
        file.write(RGB[:96].transpose(2, 0, 1), window=((90_000, 90_096), (70_000, 70_400)))
    tracemalloc.start()
    found = detect(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_boxes(found, [np.add(BOXES[0], [70_000, 90_000] * 2)])
    assert peak < 150e6


@pytest.mark.parametrize(
    ("crs", "transform", "pixel", "lonlat", "metres"),
    [
        ("EPSG:4326", Affine(1e-6, 0, 10, 0, -1e-6, 60), (100, 200), (10.0001, 59.9998), (0.0558, 0.1114)),
        ("EPSG:4326", Affine(1e-6, 0, 190, 0, -1e-6, 0), (0, 0), (-170, 0), (0.1113, 0.1106)),
        # LAEA Europe lists the northing first; its false origin lies at 10 E, 52 N.
        ("EPSG:3035", Affine(0.1, 0, 4_320_990, 0, -0.1, 3_210_020), (100, 200), (10, 52), (0.1, 0.1)),
        (UTM_33N, Affine(0.08, 0.06, 499_980, 0.06, -0.08, 10), (100, 200), (15, 0), (0.1, 0.1)),
        ("EPSG:3857", Affine(0.1, 0, 0, 0, -0.1, 8_399_737.89), (0, 0), (0, 60), (0.0501, 0.05)),
        ("EPSG:2263", Affine(1, 0, 984_250, 0, -1, 0), (0, 0), (-74, 40 + 1 / 6), (0.3048, 0.3048)),
    ],
    ids=["60 north", "past 180", "northing first", "rotated", "mercator", "feet"],
)
def test_longitude_latitude_and_ground_resolution(tmp_path, crs, transform, pixel, lonlat, metres):
    with open_frame(write_raster(tmp_path / "a.tif", RGB, crs, transform)) as frame:
        np.testing.assert_allclose(
            frame.georeference.lonlat(np.float32([pixel])), [lonlat], atol=1e-7, rtol=0
        )
        np.testing.assert_allclose(frame.georeference.pixel_metres, metres, rtol=2e-3)
        width, height = frame.square_size(1)
    assert width / height == pytest.approx(400 * metres[0] / (300 * metres[1]), rel=0.01)


@pytest.mark.parametrize("crs", ['LOCAL_CS["site",UNIT["metre",1]]', "EPSG:4326"])
def test_a_raster_that_lies_nowhere_on_earth_has_no_georeference(tmp_path, crs):
    with open_frame(write_raster(tmp_path / "a.tif", RGB, crs)) as frame:
        assert frame.georeference is None and frame.ground_resolution is None


def test_one_huge_compressed_strip_is_not_taken_for_sparse(tmp_path):
    box = (10, 2400, 40, 2420)
    path = write_raster(tmp_path / "a.tif", scene(64, 2500, [box]), blockysize=2500, compress="lzw")
    assert_boxes(detect(path, size=(256, 256)), [box])


@pytest.mark.parametrize("length", [6, 100, 230, 300, 700, 100_000])
@pytest.mark.parametrize("tiled", [False, True])
def test_a_cut_raster_is_named(tmp_path, length, tiled):
    path = write_raster(tmp_path / "cut.tif", RGB, tiled=tiled)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(SkyspeckError, match=r"cut\.tif is not a readable raster"):
        detect(path)


def test_a_raster_past_the_limit_is_refused_by_its_header(tmp_path):
    place = {"crs": UTM_33N, "transform": utm_grid(1), "sparse_ok": True}
    rasterio.open(path := tmp_path / "a.tif", "w", "GTiff", 2_000_000, 2, 1, dtype="uint8", **place).close()
    with pytest.raises(SkyspeckError, match="1,000,000 pixels a side"):
        open_frame(path)


def test_without_rasterio_the_hint_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(errors._EXTRA_MODULES, "geo", ("absent",))
    with pytest.raises(SkyspeckError, match=r"a\.tif .* needs the geo extra"):
        open_frame(write_raster(tmp_path / "a.tif", RGB))


def test_real_rasters(real_data):
    with open_frame(real_data / "geotiff" / "OSBS_029.tif") as frame:
        assert frame.ground_resolution == pytest.approx(0.1, rel=1e-3)
        assert frame.read().shape == (400, 400, 3)
