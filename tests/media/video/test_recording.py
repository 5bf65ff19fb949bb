import functools
import http.server
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from support.clips import cut_after, grey_frames, texture, write_clip

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.video import DamagedVideo, Excerpt, open_video


def until_damage(source):
    frames = []
    with pytest.raises(DamagedVideo) as damage:
        frames.extend(open_video(source))
    return frames, str(damage.value)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi", ".ts", ".flv", ".h264"])
def test_every_frame_comes_in_order_with_the_streams_time(tmp_path, suffix):
    rate = Fraction(30000, 1001)
    frames = list(open_video(write_clip(tmp_path / f"clip{suffix}", grey_frames(40), rate)))
    assert [frame.index for frame in frames] == list(range(40))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / float(rate), abs=1e-3)
    assert [frame.pixels.mean() for frame in frames] == pytest.approx(20 + 4 * np.arange(40), abs=2)


def test_uneven_timestamps_are_kept(tmp_path):
    times = [500, 533, 540, 700, 2000, 2033]
    frames = open_video(write_clip(tmp_path / "clip.mp4", grey_frames(6), times=times))
    assert [frame.time for frame in frames] == pytest.approx((np.array(times) - 500) / 1000)


def test_time_goes_on_where_two_recordings_were_joined(tmp_path):
    part = write_clip(tmp_path / "part.ts", grey_frames(10)).read_bytes()
    (tmp_path / "both.ts").write_bytes(part * 2)
    assert [frame.time for frame in open_video(tmp_path / "both.ts")] == pytest.approx(np.arange(20) / 30)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_rotation_tag_is_obeyed(tmp_path, degrees):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :32] = 200
    for frame in open_video(write_clip(tmp_path / "clip.mp4", [stored] * 3, rotation=degrees)):
        assert np.abs(frame.pixels - np.rot90(stored, degrees // 90).astype(int)).mean() < 2


def test_sixteen_bit_thermal_video_keeps_its_contrast(tmp_path):
    scene = np.full((48, 64), 7400, np.uint16)
    scene[20:28, 30:38] = 7420
    path = write_clip(tmp_path / "thermal.mkv", [scene] * 2, codec="ffv1", pix_fmt="gray16le")
    pixels = next(iter(open_video(path))).pixels
    assert pixels.shape == (48, 64, 3) and int(pixels[24, 34, 0]) - int(pixels[0, 0, 0]) > 100


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_cut_file_gives_its_readable_frames_and_says_so(tmp_path, suffix):
    frames, message = until_damage(cut_after(write_clip(tmp_path / f"cut{suffix}", grey_frames(436)), 45))
    assert len(frames) == 45
    assert f"cut{suffix} is cut short" in message and "after 45" in message


def test_a_file_cut_inside_its_last_frame_says_so(tmp_path):
    path = write_clip(tmp_path / "cut.mp4", (texture(64, 48, seed) for seed in range(5)))
    path.write_bytes(path.read_bytes()[:-200])
    assert len(until_damage(path)[0]) >= 4


@pytest.mark.parametrize("from_the_end", [1, 2, 3, 5])
def test_damage_in_the_last_frames_is_told_also_with_an_interval(tmp_path, from_the_end):
    path = write_clip(tmp_path / "clip.mp4", (texture(64, 48, seed) for seed in range(25)))
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux() if packet.size][-from_the_end]
    data = bytearray(path.read_bytes())
    data[place : place + 40] = b"\xff" * 40
    path.write_bytes(data)
    assert len(until_damage(path)[0]) == 24
    with pytest.raises(DamagedVideo):
        list(open_video(path, Excerpt(interval=0.2)))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mp4", "libx265"),
        ("a.mkv", "libx265"),
        ("a.ts", "libx264"),
        ("a.avi", "libx264"),
    ],
)
def test_an_excerpt_has_the_whole_files_numbers_times_and_pixels(tmp_path, name, codec):
    path = write_clip(tmp_path / name, grey_frames(45), codec=codec)
    whole = [(frame.index, frame.time, frame.pixels.sum()) for frame in open_video(path)]
    for first in (0, 1, 9, 10, 11, 19, 20, 29, 44):
        for step in (1, 3):
            video = open_video(path, Excerpt(first / 30, 0.39, step / 30))
            found = [(frame.index, frame.time, frame.pixels.sum()) for frame in video]
            np.testing.assert_allclose(found, whole[first : first + 12 : step], atol=1e-6)
    with pytest.raises(SkyspeckError, match=r"ends at 1\.5 s, before --start 2"):
        list(open_video(path, Excerpt(start=2)))


def test_a_late_start_decodes_only_from_its_key_frame(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", (texture(64, 48, seed) for seed in range(40)))
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 2000] = bytes(2000)
    path.write_bytes(data)
    video = open_video(path, Excerpt(start=1.1))
    assert [frame.index for frame in video] == list(range(33, 40)) and video.length == 7


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("matrix", "layout"), [(1, "yuv420p"), (5, "yuv420p"), (1, "yuv420p10le"), (9, "yuv420p10le")]
)
def test_colours_follow_the_files_matrix_range_and_depth(tmp_path, matrix, layout, full_range):
    """The planes come from the standards' own equations: BT.709, BT.601 and BT.2020."""
    colour, depth = np.array([200, 40, 90]), 10 if "10" in layout else 8
    red, blue = {1: (0.2126, 0.0722), 5: (0.299, 0.114), 9: (0.2627, 0.0593)}[matrix]
    luma = colour @ [red, 1 - red - blue, blue] / 255
    chroma = (colour[[2, 0]] / 255 - luma) / (2 * (1 - np.array([blue, red])))
    levels = [255 * luma, *128 + 255 * chroma] if full_range else [16 + 219 * luma, *128 + 224 * chroma]
    frame = av.VideoFrame(64, 48, layout)
    for plane, level in zip(frame.planes, levels, strict=True):
        np.frombuffer(plane, "u2" if depth > 8 else "u1")[:] = round(level * 2 ** (depth - 8))
    frame.colorspace, frame.color_range = matrix, 1 + full_range
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "1"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 64, 48, layout
        codec.colorspace, codec.color_range = matrix, 1 + full_range
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert next(iter(open_video(tmp_path / "clip.mp4"))).pixels[24, 32] == pytest.approx(colour, abs=3)


def test_reading_goes_on_past_damage(tmp_path):
    path = write_clip(tmp_path / "holed.mp4", (texture(64, 48, seed) for seed in range(40)))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    path.write_bytes(data)
    frames, message = until_damage(path)
    assert frames[-1].time == pytest.approx(39 / 30) and "damaged" in message


def test_a_file_trimmed_without_encoding_is_not_called_damaged(tmp_path):
    with (
        av.open(str(write_clip(tmp_path / "whole.mp4", grey_frames(40)))) as whole,
        av.open(str(tmp_path / "trimmed.mp4"), "w") as trimmed,
    ):
        source = whole.streams.video[0]
        stream, start = trimmed.add_stream_from_template(source), int(Fraction(5, 30) / source.time_base)
        for packet in whole.demux(source):
            if packet.size:  # what comes before time 0 stays in the file, hidden by an edit list
                packet.pts, packet.dts, packet.stream = packet.pts - start, packet.dts - start, stream
                trimmed.mux(packet)
    assert len(list(open_video(tmp_path / "trimmed.mp4"))) == 35
    late = open_video(tmp_path / "trimmed.mp4", Excerpt(start=1, interval=0.1))
    assert [(frame.index, round(frame.pixels.mean() / 4)) for frame in late] == [(30, 40), (33, 43)]


def test_what_is_no_video_gets_its_cause(tmp_path):
    (tmp_path / "empty.mkv").touch()
    unfinished = write_clip(tmp_path / "unfinished.mp4", grey_frames(20), options={})
    cut_after(unfinished, 10)
    (tmp_path / "folder").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.jpg")
    causes = {"gone.mp4": "does not exist", "empty.mkv": "cannot be opened", "unfinished.mp4": "index"}
    for name, cause in {**causes, "folder": "no frames", "photo.jpg": "is a photo"}.items():
        with pytest.raises(SkyspeckError, match=cause):
            open_video(tmp_path / name)


def test_odd_names_are_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "take:2 été 東京 %d.mp4", grey_frames(3))
    assert len(list(open_video("take:2 été 東京 %d.mp4"))) == 3


def test_a_file_on_a_web_server_loses_no_frame(tmp_path):
    write_clip(tmp_path / "clip.mp4", grey_frames(40))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        video = open_video(f"http://127.0.0.1:{server.server_port}/clip.mp4?token=secret")
        assert len(list(video)) == 40 and not video.live and "secret" not in video.name
        server.shutdown()


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl on PATH")
def test_a_servers_certificate_must_be_trusted(tmp_path, monkeypatch):
    write_clip(tmp_path / "clip.mp4", grey_frames(3))
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"https://localhost:{server.server_port}/clip.mp4"
        with pytest.raises(SkyspeckError, match="cannot be opened"):
            open_video(address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        assert len(list(open_video(address))) == 3
        server.shutdown()


def test_stopping_early_leaves_no_thread(tmp_path):
    before = threading.active_count()
    assert (
        len(list(open_video(write_clip(tmp_path / "clip.mp4", grey_frames(40)), Excerpt(seconds=0.49)))) == 15
    )
    assert threading.active_count() == before


@pytest.fixture(scope="module", params=[".mp4", ".mkv"])
def sound_clip(request, tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("fuzz") / f"clip{request.param}", grey_frames(12))


@given(changes=st.dictionaries(st.integers(0, 1800), st.integers(0, 255), max_size=6))
@example(changes={164: 1})
def test_changed_bytes_give_frames_or_a_plain_error(sound_clip, changes):
    data = bytearray(sound_clip.read_bytes())
    for position, value in changes.items():
        data[position % len(data)] = value
    (path := sound_clip.with_stem("changed")).write_bytes(data)
    with suppress(SkyspeckError):
        times = [frame.time for frame in open_video(path)]
        assert times and times == sorted(set(times))


def test_a_folder_is_read_by_number_and_past_a_broken_frame(tmp_path, caplog):
    for number, pixels in enumerate(grey_frames(12)):
        Image.fromarray(pixels).save(tmp_path / f"frame{number}.png")
    (tmp_path / "._frame1.png").write_text("junk")
    assert [frame.time for frame in open_video(tmp_path, fps=4)] == [index / 4 for index in range(12)]
    assert [frame.index for frame in open_video(tmp_path, Excerpt(1, 1.5, 0.5), fps=4)] == [4, 6, 8]
    (tmp_path / "frame3.png").write_text("broken")
    frames, message = until_damage(tmp_path)
    assert [frame.index for frame in frames] == [0, 1, 2, *range(4, 12)]
    assert all(frame.pixels.mean() == 20 + 4 * frame.index for frame in frames)
    assert "1 of the 12" in message and "frame3.png" in caplog.text


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = write_clip(tmp_path / "old.mkv", grey_frames(3))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    with av.open(path) as container:
        assert "L\udce4vf" in str(*container.metadata.values())
    assert len(list(open_video(path))) == 3
