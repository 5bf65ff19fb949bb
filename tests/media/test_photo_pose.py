import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base
from support.flights import FOCAL, HEIGHT, SIZE, XMP, drone_photo, metres

from skyspeck import SkyspeckError
from skyspeck.geo.positions import pixel_positions
from skyspeck.media.lens import Lens
from skyspeck.media.photo_pose import photo_ground_resolution, read_pose
from skyspeck.media.xmp import MAX_BYTES, xmp_properties

DEWARP = "2018-09-07;3657.02,3650.62,-4.03,23.1,-0.267098,0.111977,0.000925,0.000088,-0.033161"


def original(width, height):
    return {Base.ExifImageWidth: width, Base.ExifImageHeight: height}


@pytest.mark.parametrize("as_elements", [False, True])
def test_the_pose_is_read_from_attributes_or_elements(tmp_path, as_elements):
    angles = {"GimbalYawDegree": "+45.50", "GimbalPitchDegree": "-60.00"}
    pose = read_pose(drone_photo(tmp_path / "a.jpg", at=(-70.25, -33.5), as_elements=as_elements, **angles))
    assert (pose.lon, pose.lat, pose.height, pose.yaw, pose.pitch) == (-70.25, -33.5, HEIGHT, 45.5, -60)


def test_ground_resolution(tmp_path):
    def resolution(**xmp):
        with Image.open(drone_photo(tmp_path / "a.jpg", **xmp)) as image:
            return photo_ground_resolution(image)

    assert resolution() == pytest.approx(HEIGHT / FOCAL, 1e-4)
    assert resolution(GimbalPitchDegree=-30) == pytest.approx(2 * HEIGHT / FOCAL, 1e-4)
    assert resolution(GimbalPitchDegree=-2) is resolution(RelativeAltitude=-3) is None


@pytest.mark.parametrize(
    ("size", "exif", "xmp", "focal"),
    [
        ((400, 300), {}, {}, 24 / 34.61),
        ((400, 225), original(4000, 2250), {}, 24 / 34.61),  # as wide as the 4:3 sensor
        ((300, 200), {}, {}, 24 / 36),
        ((400, 225), original(5472, 3078), {}, 24 / 36),
        ((400, 300), original(4864, 3648), {}, 3648 / 4864),
        ((300, 200), original(5472, 3648), {"CalibratedFocalLength": 3666.7}, 3666.7 / 5472),
        (
            (300, 200),
            original(300, 200),
            {"CalibratedFocalLength": 3666, "CalibratedOpticalCenterX": 2736},
            0.67,
        ),
        ((300, 200), original(5472, 3648), {"DewarpData": DEWARP}, 3653.8 / 5472),
        ((300, 200), {}, {"CalibratedFocalLength": 3666.7}, 24 / 36),  # of an original whose size is lost
        ((400, 250), original(4000, 3000), {}, None),  # cropped
        ((300, 400), original(4000, 3000), {}, None),  # turned
        ((400, 300), {Base.DigitalZoomRatio: 2.0}, {}, None),
        ((400, 300), {Base.FocalLengthIn35mmFilm: 0}, {}, None),
    ],
)
def test_focal_length_in_long_sides(tmp_path, size, exif, xmp, focal):
    pixels = np.zeros((*size[::-1], 3), np.uint8)
    lens = read_pose(drone_photo(tmp_path / "a.jpg", pixels, exif=exif, **xmp)).lens
    assert (lens and lens.focal) == (focal and pytest.approx(focal, 1e-3))


def test_a_dewarped_photo_is_not_undistorted_twice(tmp_path):
    for flag, bent in ((0, True), (1, False)):
        photo = drone_photo(tmp_path / "a.jpg", exif=original(5280, 3960), DewarpData=DEWARP, DewarpFlag=flag)
        assert bool(read_pose(photo).lens.distortion) == bent


@given(st.floats(0, 1368), st.floats(0, 912), st.integers(1, 8))
def test_a_lens_undoes_its_own_distortion(x, y, orientation):
    lens = Lens(0.6677, 0.005, (-0.0007, 0.0042), (-0.267, 0.112, 0.0009, 0.0001, -0.033))
    size, pixel = ((912, 1368), [[y, x]]) if orientation > 4 else ((1368, 912), [[x, y]])
    directions = lens.directions(np.array(pixel), size, orientation)
    assert lens.pixels(directions, size, orientation) == pytest.approx(np.array(pixel), abs=0.05)


@pytest.mark.parametrize(
    ("xmp", "main", "yaw", "pitch"),
    [
        ({"GimbalYawDegree": -150, "GimbalRollDegree": 180}, {}, 30, -90),
        ({"GimbalYawDegree": -150, "GimbalRollDegree": -180, "GimbalPitchDegree": -45}, {}, 30, -45),
        ({"FlightYawDegree": 30}, {Base.Model: "FC7303"}, 30, -90),
        ({"FlightYawDegree": 30}, {Base.Model: "FC6310"}, 0, -90),
        ({"GimbalYawDegree": 30, "CreatorTool": "Microsoft Windows Photo Viewer 10.0"}, {}, -150, -90),
    ],
)
def test_quirks_of_heading(tmp_path, xmp, main, yaw, pitch):
    pose = read_pose(drone_photo(tmp_path / "a.jpg", main=main, **xmp))
    assert (pose.yaw, pose.pitch, pose.roll) == (yaw, pitch, 0)


def test_a_gimbal_that_writes_only_zeros_says_nothing(tmp_path):
    photo = drone_photo(tmp_path / "a.jpg", GimbalPitchDegree="+0.00", FlightYawDegree=30)
    found = pixel_positions(pose := read_pose(photo), SIZE, np.array([[240.0, 350.0]]))
    assert pose.yaw == 30 and np.isnan(found.rows).all() and "--pitch" in found.reason


def test_a_photo_that_the_windows_viewer_saved(tmp_path):
    def corner(**options):
        pose = read_pose(drone_photo(tmp_path / "a.jpg", **options))
        return pixel_positions(pose, SIZE, np.array([[10.0, 10.0]]))

    signed = {"CreatorTool": "Microsoft Windows Photo Viewer 10.0"}
    (unturned,), (turned,) = corner().rows, corner(**signed).rows
    assert 10 < math.dist(metres(unturned[:2]), metres(turned[:2])) < turned[2]
    assert "--yaw" in corner(pixels=np.zeros((*SIZE, 3), np.uint8), **signed).reason
    by_tag = {"main": {Base.Orientation: 3}}
    assert corner(**by_tag, **signed).rows.tolist() == corner(**by_tag).rows.tolist()


def test_position_from_xmp_where_exif_has_none(tmp_path):
    pose = read_pose(
        drone_photo(tmp_path / "a.jpg", at=None, GpsLongtitude=120.5, GpsLatitude=24.5, RtkFlag=50)
    )
    assert (pose.lon, pose.lat) == (120.5, 24.5) and pose.gps_error < 0.5


def test_xmp_past_its_limits_or_with_entities_gives_nothing():
    sound = XMP.format('drone-dji:A="1"', "{}")
    assert xmp_properties(sound.encode() + b"\0\0")["A"] == "1"
    assert not xmp_properties(sound.format("<a>" * 100 + "</a>" * 100).encode())
    assert not xmp_properties(sound.format(" " * MAX_BYTES).encode())
    assert not xmp_properties(b'<!DOCTYPE a [<!ENTITY b "c">]><a A="&b;"/>')


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "a.jpg"
    return drone_photo(path, exif=original(5280, 3960), DewarpData=DEWARP)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@given(st.lists(st.tuples(st.integers(20, 900), st.integers(0, 255)), min_size=1, max_size=12))
@example(edits=[(44, 1)])
def test_damaged_headers_give_a_position_or_a_reason(photo, edits):
    data = bytearray(photo.read_bytes())
    for at, value in edits:
        data[at] = value
    photo.with_name("damaged.jpg").write_bytes(data)
    try:
        pose = read_pose(photo.with_name("damaged.jpg"))
    except SkyspeckError:
        return
    found = pixel_positions(pose, SIZE, np.array([[10.0, 10.0]]))
    assert bool(found.reason) != np.isfinite(found.rows).all()


@pytest.mark.parametrize("value", ["nan", "inf", "", "1e999", "n/a"])
def test_values_that_are_no_numbers_are_unknown(tmp_path, value):
    pose = read_pose(drone_photo(tmp_path / "a.jpg", RelativeAltitude=value, GimbalYawDegree=value))
    assert pose.height is pose.yaw is None


def test_real_photos(real_data):
    nadir = read_pose(real_data / "dji-photos/DJI_0021.JPG")
    assert (nadir.lon, nadir.lat, nadir.height, nadir.yaw) == pytest.approx((-91.994177, 46.842865, 40.1, 45))
    assert math.isclose(nadir.ground_resolution((4000, 2250)), 0.01735, rel_tol=0.01)
    oblique = read_pose(real_data / "dji-oblique/100_0005_0140.tif")
    assert oblique.lens.focal == pytest.approx(0.6665, 0.005)  # as solved from the photos
