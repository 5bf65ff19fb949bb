from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.core.urls import public_name, redacted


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
    url = f"rtsp://admin:{''.join(parts)}@cam.example/live"
    assert "SECRET" not in public_name(url)
    assert "SECRET" not in redacted(f"there is no {url}, nor {url!r}, nor {Path(url).absolute()}")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "no model https://me:pass word@a.example/m.onnx: give one",
            "no model https://a.example/m.onnx: give one",
        ),
        ("extra argument (srt://a.example?passphrase=secret)", "extra argument (srt://a.example)"),
        ("'http://a.example/m?token=se.cret' is odd.", "'http://a.example/m' is odd."),
    ],
)
def test_a_text_keeps_all_but_the_secrets(text, shown):
    assert redacted(text) == shown


@pytest.mark.parametrize(
    "text", ["C:/a@b.jpg is cut", "site:/a.jpg is cut", "rtsp://a.example/live was lost"]
)
def test_a_text_without_secrets_is_unchanged(text):
    assert redacted(text) == text
