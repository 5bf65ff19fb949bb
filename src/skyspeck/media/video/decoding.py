"""PyAV: from a source to its container, and from its frames to upright RGB."""

import ssl
import sys
import warnings
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.urls import public_name, stream_url
from skyspeck.media.photo import PHOTO_SUFFIXES, as_rgb
from skyspeck.media.video.address import camera_device
from skyspeck.media.video.frames import USUAL_RATE

SILENCE = 10.0  # seconds without data after which a stream counts as lost

# Which of a URL's options apply is known only once it is open: HTTP may lead on to HTTPS.
warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)

_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


def connect(source: str | Path) -> InputContainer:
    """The open container of a file, camera or stream that holds video."""
    name = public_name(source)
    try:
        container = _open(source)
    except av.FFmpegError as error:
        # PyAV's own message quotes the whole address, so it stays out of the text and of the traceback.
        cause = error.strerror
        if isinstance(error, av.InvalidDataError) and name.lower().endswith((".mp4", ".mov")):
            cause = "it is not an MP4, or it was cut off before the index at its end was written"
    else:
        if container.streams.video and picture_stream(container).codec_context is not None:
            return container
        container.close()
        cause = "it holds no video that can be decoded"
    raise SkyspeckError(f"{name} cannot be opened as video: {cause}")


def _open(source: str | Path) -> InputContainer:
    if url := stream_url(source):
        # Over UDP a busy machine loses packets and gets smeared frames. A short probe keeps the start quick.
        options = {"rtsp_flags": "prefer_tcp", "fpsprobesize": "0", "tls_verify": "1"}
        if authorities := ssl.get_default_verify_paths().cafile:  # this system's, or SSL_CERT_FILE
            options["ca_file"] = authorities
        return av.open(url, container_options=options, timeout=SILENCE)
    if device := camera_device(source):
        driver, address, options = {
            "darwin": ("avfoundation", device, {"framerate": "30"}),
            "win32": ("dshow", f"video={device}", {}),
        }.get(sys.platform, ("v4l2", f"/dev/video{device}" if device.isdigit() else device, {}))
        return av.open(address, format=driver, container_options=options)
    if not Path(source).exists():
        raise SkyspeckError(f"{source} does not exist")
    if Path(source).suffix.lower() in PHOTO_SUFFIXES:
        raise SkyspeckError(f"{source} is a photo: name a video, or a folder of frames")
    return av.open(Path(source))  # a string would be an address to FFmpeg, and `12:30.mp4` name a protocol


def picture_stream(container: InputContainer) -> av.VideoStream:
    """The main picture, and not a thumbnail stored beside it."""
    best = container.streams.best("video")
    return best if isinstance(best, av.VideoStream) else container.streams.video[0]


def nominal_rate(stream: av.VideoStream) -> float:
    # For a bare stream, which has no timestamps, FFmpeg's average is always 25.
    is_bare = stream.container.format.name in ("h264", "hevc")
    return float(
        (stream.guessed_rate if is_bare else stream.average_rate or stream.guessed_rate) or USUAL_RATE
    )


def upright_rgb(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    """The frame as a player shows it. A `converter` keeps its tables from one frame to the next."""
    if frame.format.name.startswith("gray1"):  # thermal, in 10 to 16 bits: stretched as a photo would be
        pixels = as_rgb(converter.reformat(frame, format="gray16le", threads=1).to_ndarray())
    else:
        pixels = np.ascontiguousarray(converter.reformat(frame, format="rgb24", threads=1).to_ndarray())
    try:
        turn = _TURNS.get(frame.rotation % 360)
    except ValueError:  # a display matrix of zeros has no angle
        return pixels
    return pixels if turn is None else cv2.rotate(pixels, turn)
