"""A video file: every frame, with its own timestamp."""

import itertools
from collections.abc import Generator, Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from skyspeck.core.urls import public_name
from skyspeck.media.video.decoding import nominal_rate, picture_stream, upright_rgb
from skyspeck.media.video.frames import DamagedVideo, Excerpt, StoredVideo, VideoFrame
from skyspeck.media.video.skipping import has_timed_packets, skip_ahead

SLOPPY_DURATION = 0.5  # seconds by which a sound file without a frame count may overstate its length


class Recording(StoredVideo):
    def __init__(self, source: str | Path, container: InputContainer, excerpt: Excerpt) -> None:
        self._container, self._stream = container, picture_stream(container)
        rate = nominal_rate(self._stream)
        self._period, self._stated = 1 / rate, self._stream.frames
        super().__init__(public_name(source), rate, self._stated, excerpt)
        # Frame threads lose the last frames of a file that is damaged near its end, and report nothing. So
        # they serve only where most frames go unused and decoding is the work, and where that loss shows.
        self._threaded = bool(excerpt.interval) and has_timed_packets(self._stream)
        if self._threaded:
            self._stream.codec_context.thread_type = "AUTO"
        self._packets_read = self._broken = 0
        self._reached = 0.0  # the latest time of any stream's packet, in seconds

    def _read(self) -> Generator[VideoFrame]:
        converter, wanted = VideoReformatter(), self.excerpt.chooser()
        count, given, time, origin = 0, 0, -self._period, None
        with self._container:
            for count, (stamp, frame) in enumerate(self._stamped(), 1):
                if stamp is None:  # a bare H.264 stream has no timestamps
                    time += self._period
                else:
                    if origin is None or stamp - origin <= time:  # the first frame, or a clock's restart
                        origin = stamp - (time + self._period)
                    time = stamp - origin
                if time >= self.excerpt.end:
                    break
                if frame is not None and wanted(time):
                    yield VideoFrame(count - 1, time, upright_rgb(frame, converter))
                    given += 1
            else:
                if self._ends_early() or not count:
                    of_all = f"{count} of its {self._stated}" if self._stated else count
                    raise DamagedVideo(f"{self.name} is cut short: it ends after {of_all} frames")
                if not given:
                    raise self._too_short(time + self._period)
        if self._broken:
            raise DamagedVideo(f"{self.name} is damaged in {self._broken} places; {given} frames were read")

    def _stamped(self) -> Iterator[tuple[float | None, av.VideoFrame | None]]:
        """Each frame's timestamp, and the frame itself unless it lies well before the excerpt."""
        passed, packets = skip_ahead(self._packets(), self._stream, self.excerpt.start)
        yield from zip(passed, itertools.repeat(None))
        sent = returned = 0  # the latest timestamps
        for packet in itertools.chain(packets, [None]):  # None brings out the frames that were held back
            if packet is not None and not packet.is_discard:
                sent = max(sent, packet.pts or 0)
            for frame in self._decode(packet):
                returned = max(returned, frame.pts or 0)
                if not passed or frame.time is None or frame.time > passed[-1]:
                    yield frame.time, frame
        if self._threaded and returned < sent:
            self._broken = self._broken or 1

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self._reached = max(self._reached, float(end))
                if packet.size and packet.stream_index == self._stream.index:
                    self._packets_read += 1
                    yield packet
        except av.FFmpegError:
            self._broken += 1

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        """Goes on past damage, and counts it."""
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
        if self._stated:  # a trimmed file also has fewer packets than it states, but lasts as long as it says
            return self._packets_read < self._stated and missing_time > 0.5 * self._period
        return missing_time > SLOPPY_DURATION
