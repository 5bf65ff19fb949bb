"""A video file: every frame, with its own timestamp."""

from collections.abc import Generator, Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from skyspeck.core.urls import public_name
from skyspeck.media.video.decoding import nominal_rate, picture_stream, upright_rgb
from skyspeck.media.video.frames import DamagedVideo, StoredVideo, VideoFrame

SLOPPY_DURATION = 0.5  # seconds by which a sound file without a frame count may overstate its length


class Recording(StoredVideo):
    def __init__(self, source: str | Path, container: InputContainer) -> None:
        self.name = public_name(source)
        self._container, self._stream = container, picture_stream(container)
        self.rate = nominal_rate(self._stream)
        self.length = self._stream.frames or None
        self._packets = self._broken = 0
        self._reached = 0.0  # the latest time of any stream's packet, in seconds

    def _read(self) -> Generator[VideoFrame, None, None]:
        converter = VideoReformatter()
        count, time, start = 0, -1 / self.rate, None
        with self._container:
            for frame in self._decoded():
                if frame.pts is None:  # a bare H.264 stream has no timestamps
                    time += 1 / self.rate
                else:
                    if start is None or frame.time - start <= time:  # the first frame, or a clock's restart
                        start = frame.time - (time + 1 / self.rate)
                    time = frame.time - start
                yield VideoFrame(count, time, upright_rgb(frame, converter))
                count += 1
            if self._ends_early() or not count:
                of_all = f"{count} of its {self.length}" if self.length else count
                raise DamagedVideo(f"{self.name} is cut short: it ends after {of_all} frames")
        if self._broken:
            raise DamagedVideo(f"{self.name} is damaged in {self._broken} places; {count} frames were read")

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, going on past damage.

        The decoder takes one frame at a time: with frame threads, it loses the last ones' errors unreported.
        """
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self._reached = max(self._reached, float(end))
                if packet.size and packet.stream.index == self._stream.index:
                    self._packets += 1
                    yield from self._decode(packet)
        except av.FFmpegError:
            self._broken += 1
        yield from self._decode(None)  # the frames that the decoder held back for reordering

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            self._broken += 1
            return []
        self._broken += sum(frame.is_corrupt for frame in frames)
        for frame in frames:
            if self._container.format.name == "avi":  # it stores no times to show frames at, only their order
                frame.pts = frame.dts
        return frames

    def _ends_early(self) -> bool:
        """Whether the data stops before the header said it would. FFmpeg takes that for a normal end."""
        missing_time = (self._container.duration or 0) / av.time_base - self._reached
        if self.length:  # a trimmed file also has fewer packets than it states, but lasts as long as it says
            return self._packets < self.length and missing_time > 0.5 / self.rate
        return missing_time > SLOPPY_DURATION
