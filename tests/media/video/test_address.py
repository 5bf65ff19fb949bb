from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.media.video import is_video, public_name


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("flights/DJI_0001.MP4", "flights/DJI_0001.MP4"),
        ("rtsp://cam.example:8554/live/main", "rtsp://cam.example:8554/live/main"),
        ("rtsp://admin:secret@cam.example/live", "rtsp://cam.example/live"),
        ("RTSP://admin:se@c/r#e?t@cam.example/live", "rtsp://cam.example/live"),
        (Path("rtsp://admin:secret@cam.example/live"), "rtsp://cam.example/live"),
        ("srt://cam.example:9000?passphrase=secret", "srt://cam.example:9000"),
        ("http://cam.example/video?user=a&pwd=sec@ret", "http://stream"),
        ("rtsp://cam.example/user=admin&password=secret&channel=1.sdp", "rtsp://cam.example"),
        ("rtmp://cam.example/live/secret", "rtmp://cam.example/live"),
    ],
)
def test_a_name_holds_no_secret(source, name):
    assert public_name(source) == name


@given(st.lists(st.sampled_from([*"@:/?#=&;% \n", "SECRET"]), max_size=8))
def test_no_part_of_any_password_shows(parts):
    assert "SECRET" not in public_name(f"rtsp://admin:{''.join(parts)}@cam.example/live")


def test_videos_are_told_from_photos_by_name():
    assert all(
        map(is_video, ["a/DJI_0001.MP4", Path("b.mov"), "rtsp://cam.example", "camera:0", "/dev/video2"])
    )
    assert not any(map(is_video, ["DJI_0001.JPG", "frames", "C:/photos/a.jpg", "0"]))
