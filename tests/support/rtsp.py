"""A real RTSP server on loopback, MediaMTX, with a camera that publishes to it."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import av
from support.clips import pixels_to_frame

PASSWORD = "s3cret-word"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def url(port, password=PASSWORD):
    return f"rtsp://pilot:{password}@127.0.0.1:{port}/drone"


@contextmanager
def serving(folder, port, picture):
    """Streams `picture` at 30 frames a second for as long as the block lasts. Its end kills the server."""
    rights = [{"action": "publish"}, {"action": "read"}]
    settings = {
        **dict.fromkeys(("api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"), False),
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [{"user": "pilot", "pass": PASSWORD, "permissions": rights}],
        "paths": {"drone": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    done = threading.Event()
    camera = threading.Thread(target=_publish, args=(port, picture, done), daemon=True)
    with subprocess.Popen(
        ["mediamtx", "mediamtx.yml"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            _wait_for(server, "[RTSP] listener opened")
            camera.start()
            _wait_for(server, "is publishing")
            yield
        finally:
            server.kill()
            done.set()
    camera.join()


def _wait_for(server, words):
    watchdog = threading.Timer(60, server.kill)
    watchdog.start()
    try:
        assert any(words in line for line in server.stdout), f"the server never said {words!r}"
    finally:
        watchdog.cancel()


def _publish(port, picture, done):
    options = {"rtsp_transport": "tcp"}
    with suppress(av.FFmpegError), av.open(url(port), "w", format="rtsp", container_options=options) as out:
        stream = out.add_stream("libx264", 30, {"preset": "ultrafast", "tune": "zerolatency", "g": "5"})
        stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
        start, index = time.monotonic(), 0
        while not done.wait(max(0, start + index / 30 - time.monotonic())):
            frame = pixels_to_frame(picture)
            frame.pts, index = index, index + 1
            out.mux(stream.encode(frame))
