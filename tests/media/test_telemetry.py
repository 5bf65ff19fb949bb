import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck import SkyspeckError
from skyspeck.geo.overrides import Overrides
from skyspeck.media import telemetry
from skyspeck.media.pose import NoPosition, Pose
from skyspeck.media.srt import cue_pose
from skyspeck.media.telemetry import read_telemetry, video_telemetry

PLACE = {"lon": 8.5, "lat": 47.25}
DIALECTS = {
    "[latitude: 47.25] [longitude: 8.5] [rel_alt: 50.500 abs_alt: 460.1]": {
        "height": 50.5,
        "altitude": 460.1,
    },
    "[latitude : 47.25] [longtitude : 8.5] [altitude: 460.1]": {"height": None, "altitude": 460.1},
    "[latitude: 47.25] [longitude: 8.5] [gb_yaw: -65.8 gb_pitch: -90.0 gb_roll: 0.0]": {
        "yaw": -65.8,
        "pitch": -90,
    },
    "HOME(8.4,47.2) 2017.08.05 14:11:51\nGPS(8.5,47.25,16) BAROMETER:1.9": {
        "height": 1.9,
        "home": (8.4, 47.2),
    },
    "GPS(8.5,47.25,16) Hb:1.9 Hs:2.9": {"height": 1.9},
    "GPS(47.25,8.5,0.0M) BAROMETER:83.8M": {"height": 83.8},
    "GPS (8.5, 47.25, 17), D 221.21m, H 200.70m, H.S 3.00m/s, V.S n/a": {"height": 200.7},
    "GPS (8.5, 47.25, 17), D 221.21ft, H 100.00ft, H.S 3.00ft/s": {"height": 30.48},
    "RTK (8.5, 47.25, 15), F.PRY (2.7°, -7.0°, 10.1°), G.PRY (-24.4°, 0.0°, 110.4°)": {
        "yaw": 110.4,
        "pitch": -24.4,
    },
}


def subtitles(*cues):
    return "".join(f"{i + 1}\n00:00:0{i},000 --> 00:00:0{i + 1},000\n{cue}\n\n" for i, cue in enumerate(cues))


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.SRT").write_bytes(text.encode(encoding))
    return video_telemetry(tmp_path / "a.MP4")


@pytest.mark.parametrize("cue", DIALECTS)
def test_dialects(cue):
    pose, expected = cue_pose(cue), PLACE | DIALECTS[cue]
    assert {name: getattr(pose, name) for name in expected} == expected


def test_focal_length_in_millimetres_or_tenths():
    assert (
        cue_pose("[focal_len: 24.00]").lens
        == cue_pose("[focal_len : 240] [dzoom_ratio: 10000, delta:0]").lens
    )
    assert cue_pose("[focal_len: 240.00]").lens.focal == pytest.approx(240 / 34.61, 1e-3)
    assert cue_pose("[focal_len: 24.00] [dzoom_ratio: 2.00]").lens is None


@pytest.mark.parametrize(
    "cue", ["[latitude: 0.000000] [longitude: 0.000000]", "GPS (n/a, n/a, 0)", "GPS(200,95,3)"]
)
def test_no_fix(cue):
    assert not cue_pose(cue).located


def test_few_decimals_widen_the_error():
    assert cue_pose("GPS(8.5001,47.2501,9)").gps_error > 2 * cue_pose("GPS(8.500001,47.250001,9)").gps_error


def test_an_altitude_becomes_a_height_only_when_the_takeoff_is_given():
    pose = cue_pose("[altitude: 460.5]")
    with pytest.raises(NoPosition, match="--takeoff"):
        pose.require("height")
    assert Overrides(takeoff=400).apply(pose).height == 60.5


def test_poses_between_cues(tmp_path):
    cues = (
        f"GPS ({lon}, 47.25, 9), H {h}m, G.PRY (-90, 0, {yaw})"
        for lon, h, yaw in ((8, 10, 170), (9, 20, -170))
    )
    flight = read(tmp_path, subtitles(*cues, "GPS (0, 0, 0)"))
    pose = flight.pose_at(0.25)
    assert (pose.lon, pose.height, pose.yaw) == (8.25, 12.5, 175)
    assert flight.pose_at(1.2).lon == 9 and not flight.pose_at(1.8).located
    assert flight.pose_at(60) == Pose()


def test_files_as_editors_save_them(tmp_path):
    text = subtitles("GPS(8.5,47.25,16) BAROMETER:1.9")
    assert read(tmp_path, text.replace("\n", "\r\n"), "utf-8-sig").pose_at(0) == read(tmp_path, text).pose_at(
        0
    )
    with pytest.raises(SkyspeckError, match="UTF-8"):
        read(tmp_path, text, "utf-16")


def test_a_number_cut_by_the_end_of_the_file_is_not_believed(tmp_path):
    assert not read(tmp_path, subtitles("[latitude: 47.25] [longitude: 8.5123]")[:-6]).pose_at(0).located


def test_cues_with_only_the_time_of_day_may_pass_midnight(tmp_path):
    text = "1\n2017.08.05 23:59:59,500,000\nH 10m\n\n2\n2017.08.06 00:00:00,500,000\nH 20m\n"
    assert read(tmp_path, text).pose_at(0.5).height == 15


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.srt").open("wb") as file:
        file.truncate(telemetry.MAX_BYTES + 1)
    with pytest.raises(SkyspeckError, match="256 MB"):
        read_telemetry(tmp_path / "a.srt")


PIECES = [
    *"()[],:.- \n9",
    "GPS(",
    "G.PRY (",
    "HOME(",
    "focal_len: ",
    "dzoom_ratio: ",
    "H ",
    "ft",
    "M",
    "٣",
    "1e9",
]


@given(st.sampled_from(list(DIALECTS)), st.integers(0, 80), st.lists(st.sampled_from(PIECES), max_size=12))
def test_damaged_cues_give_a_sound_pose(cue, at, pieces):
    pose = cue_pose(cue[:at] + "".join(pieces) + cue[at:])
    assert not pose.located or (abs(pose.lon) <= 180 and abs(pose.lat) < 90)


@pytest.mark.parametrize(
    ("name", "lon", "lat", "height"),
    [
        ("MAVIC3.srt", -3.3744, 3.4153, -2.4),
        ("air2s.srt", 2.2341, 41.4247, None),
        ("m2zoom.SRT", 74.3988, 31.452, None),
        ("matrice_300.srt", -6.112, 36.6146, 0.3),
        ("mavic_2_style.SRT", 149.0251, -20.2533, None),
        ("mavic_air.SRT", None, None, None),
        ("mavic_mini.SRT", -121.7458, 48.0771, 200.7),
        ("mavic_pro.SRT", 149.0251, -20.2533, 1.9),
        ("neo2_clip_nogps.SRT", None, None, 0.4),
        ("old_format.SRT", 149.0251, -20.2533, 1.9),
        ("p4_rtk.SRT", -58.8517, -34.2379, 85.8),
    ],
)
def test_real_files(real_data, name, lon, lat, height):
    pose = read_telemetry(real_data / "dji-srt" / name).pose_at(0)
    assert (pose.lon, pose.lat, pose.height) == pytest.approx((lon, lat, height), abs=1e-4)
