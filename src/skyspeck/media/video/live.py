"""A camera or a stream: always the newest frame, through any break in the connection."""

import logging
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.urls import public_name
from skyspeck.media.video.decoding import connect, nominal_rate, picture_stream, upright_rgb
from skyspeck.media.video.frames import Excerpt, Video, VideoFrame

logger = logging.getLogger(__name__)

RETRY_PAUSE = 0.5  # seconds between tries to reconnect
LONGEST_BACKLOG = 1.0  # seconds by which decoding may fall behind the stream
CLOCK_JUMP = 30.0  # seconds between two frames' timestamps that can only be a new clock


class LiveVideo(Video):
    live = True

    def __init__(self, source: str | Path, container: InputContainer, excerpt: Excerpt) -> None:
        rate = nominal_rate(picture_stream(container))
        super().__init__(public_name(source), rate, None, excerpt)
        self._period, self._wanted = 1 / rate, excerpt.chooser()
        self._source, self._first_connection = source, container
        self._newest: tuple[int, float, av.VideoFrame] | Exception | None = None
        self._arrival = threading.Condition()
        self._closed = threading.Event()
        self._received = 0
        self._time = 0.0  # of the latest frame, in the result's seconds
        self._heard_at = 0.0  # of the latest frame, by this machine's clock

    def frames(self, stop: threading.Event | None = None) -> Generator[VideoFrame]:
        converter = VideoReformatter()
        receiver = threading.Thread(target=self._receive, name="skyspeck-live", daemon=True)
        receiver.start()
        deadline = (
            time.monotonic() + self.excerpt.end
        )  # by the clock, so that it ends while the stream is away
        try:
            while (left := deadline - time.monotonic()) > 0 and not (stop and stop.is_set()):
                with self._arrival:
                    self._arrival.wait_for(lambda: self._newest is not None, min(left, 0.2))
                    newest, self._newest = self._newest, None
                if isinstance(newest, Exception):
                    raise newest
                if newest is not None:  # converted only now, so that a dropped frame costs the least
                    index, stamp, frame = newest
                    yield VideoFrame(index, stamp, upright_rgb(frame, converter))
        finally:
            self._closed.set()
            receiver.join(timeout=1)  # a silent stream's read cannot be interrupted; it ends by itself

    def _receive(self) -> None:
        container: InputContainer | None = self._first_connection
        try:
            while container is not None:
                with container, suppress(av.FFmpegError):
                    self._decode(container)
                container = self._reconnect()
        except Exception as error:
            self._offer(error)

    def _decode(self, container: InputContainer) -> None:
        """Offer this connection's frames until it ends."""
        previous, backlog, skipping = None, 0.0, False
        for packet in container.demux(picture_stream(container)):
            if self._closed.is_set():
                return
            # Where even decoding is too slow, the stream would queue up in the network. So pass over it
            # until the time is made up, and then to a key frame, from which decoding can start again.
            backlog = max(0.0, backlog - self._period)
            skipping = (backlog > 0 or not packet.is_keyframe) if skipping else backlog > LONGEST_BACKLOG
            if skipping:
                with self._arrival:
                    self._received, self.dropped = self._received + 1, self.dropped + 1
                continue
            start = time.perf_counter()
            with suppress(av.InvalidDataError):  # radio links lose packets; the next key frame mends it
                for frame in packet.decode():
                    assert isinstance(frame, av.VideoFrame)
                    self._advance_clock(previous, frame.time)
                    if self._wanted(self._time):
                        self._offer((self._received, self._time, frame))
                    self._received, previous = self._received + 1, frame.time
            backlog += time.perf_counter() - start

    def _advance_clock(self, previous: float | None, stamp: float | None) -> None:
        """Follow the stream's timestamps, and bridge a break in them with this machine's clock."""
        now = time.monotonic()
        if previous is not None and stamp is not None and 0 < stamp - previous < CLOCK_JUMP:
            self._time += stamp - previous
        elif self._received:
            self._time += max(now - self._heard_at, self._period)
        self._heard_at = now

    def _offer(self, item: tuple[int, float, av.VideoFrame] | Exception) -> None:
        with self._arrival:
            self.dropped += self._newest is not None
            self._newest = item
            self._arrival.notify()

    def _reconnect(self) -> InputContainer | None:
        """A new connection, however long that takes; `None` once the reader has stopped."""
        if not self._closed.is_set():
            logger.warning("%s was lost; reconnecting", self.name)
        while not self._closed.wait(RETRY_PAUSE):
            with suppress(SkyspeckError):
                container = connect(self._source)
                logger.info("%s is back", self.name)
                return container
        return None
