"""Small videos with known contents."""

from fractions import Fraction

import av
import cv2
import numpy as np


def grey_frames(count, size=(64, 48)):
    """Frame k is plain grey 20 + 4k, over and over."""
    return (np.full((*size[::-1], 3), 20 + 4 * (index % 50), np.uint8) for index in range(count))


def texture(width, height, seed=0):
    """Grey ground with detail at several scales, for a camera to be followed by."""
    rng = np.random.default_rng(seed)
    layers = (rng.uniform(-1, 1, (height // step + 2, width // step + 2)) for step in (5, 17, 53))
    grey = 110 + 25 * sum(
        cv2.resize(layer, (width, height), interpolation=cv2.INTER_CUBIC) for layer in layers
    )
    return np.repeat(grey.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def pan(frames, step=20, size=(320, 192), side=8, textured=True):
    """The frames of a pan over red squares 16 pixels apart in pairs, and how many squares it passes."""
    width, height = size
    length = width + step * (frames - 1)
    ground = texture(length, height) if textured else np.full((height, length, 3), 90, np.uint8)
    rng = np.random.default_rng(1)
    columns = range(3 * step, length - 4 * step - 24, 48)
    for x in columns:
        y = 2 * int(rng.integers(10, height // 2 - 20))
        ground[y : y + side, x : x + side] = ground[y : y + side, x + 16 : x + 16 + side] = (255, 0, 0)
    return [ground[:, step * index :][:, :width].copy() for index in range(frames)], 2 * len(columns)


def write_clip(
    path, frames, rate=30, times=None, rotation=0, codec="libx264", options=None, **codec_settings
):
    """`times` are in milliseconds. An MP4 gets its index first, so that a cut one can still be opened."""
    if options is None:
        options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=options) as container:
        quality = {"crf": "10", "preset": "veryfast", "g": "10"} if codec.startswith("libx") else {}
        if codec == "libx265":  # it stores some frames after a key frame that are shown before it
            quality["x265-params"] = "log-level=none:pools=none:b-adapt=0:bframes=3"
        stream = container.add_stream(codec, rate=rate, options=quality)
        tick = stream.codec_context.time_base = 1 / Fraction(rate) if times is None else Fraction(1, 1000)
        stream.codec_context.thread_count = 1
        if rotation:
            stream.set_display_rotation(rotation)
        for name, value in codec_settings.items():
            setattr(stream.codec_context, name, value)
        for index, pixels in enumerate(frames):
            if not index:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            frame = pixels_to_frame(pixels)
            frame.pts, frame.time_base = index if times is None else times[index], tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def pixels_to_frame(pixels):
    return av.VideoFrame.from_ndarray(pixels, format="rgb24" if pixels.ndim == 3 else "gray16le")


def cut_after(path, packets):
    """Keep only the bytes of the first packets, as a failed copy would."""
    with av.open(str(path)) as container:
        starts = [packet.pos for packet in container.demux(video=0)]
    path.write_bytes(path.read_bytes()[: starts[packets]])
    return path
