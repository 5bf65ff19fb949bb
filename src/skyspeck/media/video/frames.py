"""What every source of video gives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from threading import Event

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.overlap import ahead

USUAL_RATE = 30.0  # frames a second, for a source that states none
LONGEST = 1e9  # seconds
ROUNDING = 1e-3  # seconds: some containers round their timestamps to this


@dataclass(frozen=True, eq=False)
class VideoFrame:
    index: int  # from 0, counting the frames that were passed over or dropped
    time: float  # seconds since the source's first frame, by its own timestamps
    pixels: np.ndarray  # [H, W, 3] upright RGB uint8

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


@dataclass(frozen=True)
class Excerpt:
    """Which frames to read: those of `seconds` from `start`, at least `interval` seconds apart."""

    start: float = 0.0
    seconds: float | None = None
    interval: float = 0.0

    def __post_init__(self) -> None:
        if self.seconds is not None and not self.seconds > 0:
            raise SkyspeckError(f"--seconds must be above 0, not {self.seconds}")
        for name in ("start", "interval"):
            if not 0 <= getattr(self, name) <= LONGEST:
                raise SkyspeckError(
                    f"--{name} is in seconds, from 0 up to {LONGEST:.0e}, not {getattr(self, name)}"
                )

    @property
    def end(self) -> float:
        return self.start + (self.seconds or math.inf)

    def chooser(self) -> Callable[[float], bool]:
        """A function of each frame's time in turn, which says whether that frame is wanted."""
        due = self.start

        def wanted(time: float) -> bool:
            nonlocal due
            if time < due - ROUNDING:
                return False
            due = time + self.interval
            return True

        return wanted


WHOLE = Excerpt()


class DamagedVideo(SkyspeckError):
    """Raised after a source's last readable frame, when others were lost. What came before it stands."""


class Video(ABC):
    """An excerpt's frames in order, decoded in a thread of their own. Iterate once."""

    live: bool = False  # a live source gives its newest frame, and never ends by itself
    dropped: int = 0  # frames of a live source that a newer one replaced before they were taken

    def __init__(self, name: str, rate: float, count: int | None, excerpt: Excerpt) -> None:
        """`rate` and `count` are the whole source's nominal frames a second, and frames if it states them."""
        self.name = name  # for messages and results: it holds no password
        self.excerpt = excerpt
        step = max(1, math.ceil((excerpt.interval - ROUNDING) * rate))
        self.rate = rate / step  # of the excerpt
        self.length = None  # frames to expect of the excerpt
        if count:
            self.length = math.ceil(max(0, min(count, excerpt.end * rate) - excerpt.start * rate) / step)

    @abstractmethod
    def frames(self, stop: Event | None = None) -> Generator[VideoFrame]:
        """To the excerpt's end, or until `stop` is set."""

    def __iter__(self) -> Generator[VideoFrame]:
        return self.frames()


class StoredVideo(Video):
    """A source that waits for its reader, and so loses no frame."""

    def frames(self, stop: Event | None = None) -> Generator[VideoFrame]:
        with closing(ahead(self._read())) as frames:
            for frame in frames:
                if stop and stop.is_set():
                    return
                yield frame

    @abstractmethod
    def _read(self) -> Generator[VideoFrame]: ...

    def _too_short(self, duration: float) -> SkyspeckError:
        return SkyspeckError(f"{self.name} ends at {duration:.1f} s, before --start {self.excerpt.start:g}")
