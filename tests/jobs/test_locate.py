import json
import math

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base
from support.flights import FOCAL, HEIGHT, LAT, LON, METRES_A_DEGREE, drone_photo, lonlat, metres

import skyspeck
from skyspeck import SkyspeckError

STEP = 100 * HEIGHT / FOCAL  # metres in 100 pixels


def place(photo, x, y, **options):
    found = skyspeck.locate(photo, x, y, **options)
    return metres([found.lon, found.lat])


@pytest.mark.parametrize(
    ("yaw", "pitch", "pixel", "expected"),
    [
        (0, -90, (240, 180), (0, 0)),
        (0, -90, (340, 80), (STEP, STEP)),
        (90, -90, (240, 80), (STEP, 0)),
        (90, -90, (340, 180), (0, -STEP)),
        (0, -45, (240, 180), (0, HEIGHT)),
        (-90, -30, (340, 180), (-HEIGHT * math.sqrt(3), 2 * STEP)),
    ],
)
def test_places_worked_out_by_hand(tmp_path, yaw, pitch, pixel, expected):
    photo = drone_photo(tmp_path / "a.jpg", GimbalYawDegree=yaw, GimbalPitchDegree=pitch)
    assert place(photo, *pixel) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_spot_keeps_its_place_in_every_exif_orientation(tmp_path, orientation):
    pixels = np.zeros((360, 480, 3), np.uint8)
    pixels[76:84, 336:344] = 255
    photo = drone_photo(tmp_path / "a.jpg", pixels, main={Base.Orientation: orientation})
    with Image.open(photo) as image:
        y, x = np.argwhere(np.array(ImageOps.exif_transpose(image))[..., 0] > 128).mean(0) + 0.5
    assert place(photo, x, y) == pytest.approx((STEP, STEP), abs=0.01)


@pytest.mark.parametrize(
    ("metadata", "reason"),
    [
        ({"GimbalPitchDegree": -3}, "horizon"),
        ({"GimbalPitchDegree": 20}, "horizon"),
        ({"RelativeAltitude": -2.4}, "not above the take-off point"),
        ({"GimbalYawDegree": None}, "no camera yaw"),
        ({"at": (0, 0)}, "no GPS position"),
        ({"at": None}, "no GPS position"),
    ],
)
def test_no_coordinates_and_the_reason(cli, tmp_path, metadata, reason):
    outcome = cli("locate", drone_photo(tmp_path / "a.jpg", **metadata), 240, 180, "--json")
    assert (outcome.status, outcome.stdout) == (2, "")
    assert reason in outcome.stderr and outcome.stderr.count("\n") == 1


def test_options_complete_a_pose(cli, tmp_path):
    bare = dict.fromkeys(["RelativeAltitude", "GimbalYawDegree", "GimbalPitchDegree"])
    photo = drone_photo(tmp_path / "a.jpg", exif={Base.FocalLengthIn35mmFilm: 0}, **bare)
    options = ("--height", 50, "--pitch", -90, "--yaw", 180, "--fov", 90)
    assert all(option in cli("locate", photo, 0, 180).stderr for option in options[::2])
    found = json.loads(cli("locate", photo, 0, 180, "--json", *options).stdout)
    assert list(found) == ["lon", "lat", "error_m"]
    assert metres([found["lon"], found["lat"]]) == pytest.approx((50, 0), abs=0.01)


def test_bad_calls(tmp_path):
    photo = drone_photo(tmp_path / "a.jpg")
    for pixel, options, message in (
        ((481, 0), {}, "outside"),
        ((math.nan, 0), {}, "outside"),
        ((0, 0), {"height": -1}, "--height must"),
        ((0, 0), {"fov": math.nan}, "--fov must"),
    ):
        with pytest.raises(SkyspeckError, match=message):
            skyspeck.locate(photo, *pixel, **options)


def test_longitude_wraps_at_the_antimeridian(tmp_path):
    assert -180 < skyspeck.locate(drone_photo(tmp_path / "a.jpg", at=(179.9999, 60)), 480, 180).lon < -179.999


def test_the_error_grows_towards_the_horizon(tmp_path):
    photo = drone_photo(tmp_path / "a.jpg", GimbalPitchDegree=-45)
    near, middle, far = (skyspeck.locate(photo, 240, y).error_m for y in (360, 180, 0))
    assert 4 < near < middle < far / 2


@pytest.fixture
def hillside(tmp_path):
    """Ground at 500 m under the camera that rises by 1 in 4 to the north, with a hole to the south."""
    rasterio = pytest.importorskip("rasterio")
    north = 99.5 - np.arange(200, dtype=np.float32)
    elevations = np.tile(np.where((north < -20) & (north > -60), -9999, 500 + north / 4)[:, None], 200)
    (west, top), (wide, tall) = lonlat([-100, 100]), 1 / METRES_A_DEGREE
    grid = ("EPSG:4326", rasterio.Affine(wide, 0, west, 0, -tall, top), "float32", -9999)
    with rasterio.open(tmp_path / "dem.tif", "w", "GTiff", 200, 200, 1, *grid) as file:
        file.write(elevations, 1)
    return tmp_path / "dem.tif"


@pytest.mark.parametrize(
    ("xmp", "options"),
    [
        ({"AbsoluteAltitude": 530}, {}),
        ({"AbsoluteAltitude": 99}, {"takeoff": 500}),
        ({"RelativeAltitude": -10}, {"takeoff": 540}),
        ({"RelativeAltitude": None}, {"height": 30}),
    ],
)
def test_a_line_of_sight_meets_the_terrain(tmp_path, hillside, xmp, options):
    photo = drone_photo(tmp_path / "a.jpg", GimbalPitchDegree=-45, **xmp)
    assert place(photo, 240, 180, terrain=hillside, **options) == pytest.approx((0, 30 / 1.25), abs=0.02)


@pytest.mark.parametrize(
    ("xmp", "reason"),
    [
        ({}, "--takeoff"),
        ({"AbsoluteAltitude": 700}, "no altitude that fits"),
        ({"AbsoluteAltitude": 498}, "under the terrain"),
        ({"AbsoluteAltitude": 530, "GimbalYawDegree": 180}, "does not meet"),
        ({"AbsoluteAltitude": 530, "at": (LON + 1, LAT)}, "does not meet"),
    ],
)
def test_terrain_that_gives_no_position(tmp_path, hillside, xmp, reason):
    with pytest.raises(SkyspeckError, match=reason):
        skyspeck.locate(
            drone_photo(tmp_path / "a.jpg", GimbalPitchDegree=-45, **xmp), 240, 180, terrain=hillside
        )


def test_files_that_are_no_terrain_model(tmp_path, hillside):
    photo = drone_photo(tmp_path / "a.jpg")
    Image.new("L", (8, 8)).save(tmp_path / "plain.tif")
    for path in (photo, tmp_path / "plain.tif", tmp_path / "missing.tif"):
        with pytest.raises(SkyspeckError, match="terrain model"):
            skyspeck.locate(photo, 0, 0, terrain=path)


def test_a_pixel_of_a_geotiff(hillside):
    assert place(hillside, 150, 25) == pytest.approx((50, 75), abs=0.01)
