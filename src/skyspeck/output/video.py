"""Writing H.264 video that every player opens."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image, ImageOps

from skyspeck.core.files import atomic_path
from skyspeck.core.overlap import behind

TICK = Fraction(1, 120_000)  # divides the frame times of 24, 25, 30 and 60 a second, and of their /1.001 kin
BT709 = 1  # FFmpeg's code for these primaries, this transfer curve and this matrix
QUALITY = {"preset": "superfast", "crf": "21"}  # thin outlines stay sharp, for little of the processor


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Gives `write(pixels, time)`, for RGB uint8 frames and their seconds. It encodes in another thread.

    The file takes its name when the block ends without an error; no frames make no file.
    Frames of another size than the first are fitted into it. `rate` is the nominal frames a second.
    """
    with ExitStack() as files:
        encoder = _Encoder(path, rate, files)
        with behind(encoder.add) as write:
            yield write
        encoder.flush()


class _Encoder:
    def __init__(self, path: Path, rate: float, files: ExitStack) -> None:
        self._path, self._rate, self._files = path, Fraction(rate).limit_denominator(1001), files
        self._stream: av.VideoStream | None = None
        self._converter = VideoReformatter()
        self._tick = -1

    def add(self, pixels: np.ndarray, time: float) -> None:
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:  # 4:2:0 colour needs even sides
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        stream = self._stream = self._stream or self._start(pixels.shape[1], pixels.shape[0])
        if pixels.shape[1::-1] != (size := (stream.codec_context.width, stream.codec_context.height)):
            pixels = np.array(ImageOps.pad(Image.fromarray(pixels), size))
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(pixels, format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._tick = max(round(time / TICK), self._tick + 1)
        frame.pts, frame.time_base = self._tick, TICK
        self._container.mux(stream.encode(frame))

    def flush(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode(None))

    def _start(self, width: int, height: int) -> av.VideoStream:
        scratch = self._files.enter_context(atomic_path(self._path))
        self._container = self._files.enter_context(av.open(scratch, "w"))
        stream = self._container.add_stream("libx264", rate=self._rate, options=QUALITY)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = stream.time_base = TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG
        return stream
