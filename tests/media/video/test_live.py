import csv
import itertools
import logging
import shutil
import signal
import threading
import time
import traceback
from contextlib import closing
from types import SimpleNamespace

import av
import pytest
from support import rtsp
from support.blobs import BlobRunner, scene
from support.clips import grey_frames, write_clip

import skyspeck
from skyspeck.media.video import Excerpt, open_video
from skyspeck.media.video.live import LiveVideo

needs_server = pytest.mark.skipif(not shutil.which("mediamtx"), reason="no mediamtx on PATH")


class PacedFile:
    """A file that gives its packets only as the test lets it, in the place of a camera and a clock."""

    def __init__(self, path):
        self.container = av.open(str(path))
        self.streams = self.container.streams
        self.allowed, self.sent = threading.Semaphore(0), threading.Semaphore(0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.container.close()

    def demux(self, stream):
        for packet in self.container.demux(stream):
            self.allowed.acquire()
            yield packet
            self.sent.release()

    def send(self, count):
        self.allowed.release(count)
        assert all(self.sent.acquire(timeout=30) for _ in range(count))


def test_a_slow_reader_gets_the_newest_frame_and_hears_of_the_rest(tmp_path):
    camera = PacedFile(write_clip(tmp_path / "clip.mp4", grey_frames(50), max_b_frames=0))
    video = LiveVideo("camera:0", camera, Excerpt(seconds=30))
    camera.allowed.release()
    with closing(video.frames()) as frames:
        assert next(frames).index == 0 and camera.sent.acquire(timeout=30)
        for look in range(1, 8):
            camera.send(6)  # 30 frames a second come while 5 are detected
            frame = next(frames)
            assert (frame.index, frame.time) == (6 * look, pytest.approx(look / 5))
            assert frame.pixels.mean() == pytest.approx(20 + 4 * frame.index, abs=2)
        assert video.dropped == 35
        threading.Timer(0.1, camera.allowed.release).start()


def test_a_machine_too_slow_to_decode_skips_to_a_key_frame(tmp_path, monkeypatch):
    ticks = itertools.count(0, 0.2)  # each frame takes six frames' time to decode
    clock = SimpleNamespace(monotonic=time.monotonic, perf_counter=lambda: next(ticks))
    monkeypatch.setattr("skyspeck.media.video.live.time", clock)
    camera = PacedFile(write_clip(tmp_path / "clip.mp4", [scene(64, 48)] * 60, max_b_frames=0))
    video = LiveVideo("camera:0", camera, Excerpt(seconds=30))
    camera.allowed.release()
    with closing(video.frames()) as frames:
        assert next(frames).index == 0 and camera.sent.acquire(timeout=30)
        camera.send(40)
        assert next(frames).index == 6  # a second behind; key frames 10 to 40 pass unread
        camera.send(10)
        frame = next(frames)
        assert (frame.index, frame.time, video.dropped) == (50, pytest.approx(50 / 30), 48)
        threading.Timer(0.1, camera.allowed.release).start()


@needs_server
def test_a_stream_that_returns_at_another_size_is_followed(tmp_path, caplog):
    caplog.set_level(logging.INFO, "skyspeck")
    port, runner, stage = rtsp.free_port(), BlobRunner(), threading.Semaphore(0)
    seen = {(320, 192): 0, (480, 256): 0}

    def serve():
        for size in seen:
            with rtsp.serving(tmp_path, port, scene(*size, [(100, 100, 120, 116)])):
                ready.set()
                stage.acquire(timeout=60)

    def progress(task, done, total):
        size = runner.shapes[-1][:0:-1]
        seen[size] += task.startswith("tracking")
        if seen[size] == 10:
            stage.release()
            if size == (480, 256):
                signal.raise_signal(signal.SIGINT)

    ready, server = threading.Event(), threading.Thread(target=serve)
    server.start()
    assert ready.wait(60)
    out = tmp_path / "out"
    result = skyspeck.track(
        rtsp.url(port), model=runner, scale=1, out=out, draw=True, seconds=60, progress=progress
    )
    server.join()

    assert min(seen.values()) >= 10 and result.problem is None
    assert "was lost" in caplog.text and "is back" in caplog.text
    rows = list(csv.DictReader((out / "tracks.csv").open()))
    times = [float(row["time"]) for row in rows]
    assert len(rows) == result.frames and times == sorted(set(times))
    assert {row["source"] for row in rows} == {f"rtsp://127.0.0.1:{port}/drone"}
    assert [frame.pixels.shape for frame in open_video(out / "tracks.mp4")] == [(192, 320, 3)] * result.frames
    assert rtsp.PASSWORD not in caplog.text
    assert not any(rtsp.PASSWORD.encode() in path.read_bytes() for path in out.iterdir())


@needs_server
def test_a_time_limit_also_ends_a_stream_that_stays_away(tmp_path):
    port = rtsp.free_port()
    with rtsp.serving(tmp_path, port, scene(64, 64)):
        video = open_video(rtsp.url(port), Excerpt(seconds=1.5))
        assert video.live and video.rate == 30
        frames = video.frames()
        first = next(frames)
    assert all(frame.index > first.index for frame in frames)


@needs_server
def test_a_refused_password_is_not_repeated(tmp_path):
    port = rtsp.free_port()
    address = rtsp.url(port, "wrong-word")
    with rtsp.serving(tmp_path, port, scene(64, 64)), pytest.raises(skyspeck.SkyspeckError) as refusal:
        open_video(address)
    assert "401" in str(refusal.value)
    assert "wrong-word" not in "".join(traceback.format_exception(refusal.value))
