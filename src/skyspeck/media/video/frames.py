"""What every source of video gives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from threading import Event

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.overlap import ahead

USUAL_RATE = 30.0  # frames a second, for a source that states none


@dataclass(frozen=True, eq=False)
class VideoFrame:
    index: int  # from 0; on a live source, the gaps are the frames that were dropped
    time: float  # seconds since the first frame, by the source's own timestamps
    pixels: np.ndarray  # [H, W, 3] upright RGB uint8

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


class DamagedVideo(SkyspeckError):
    """Raised after a source's last readable frame, when others were lost. What came before it stands."""


class Video(ABC):
    """Frames in order, decoded in a thread of their own. Iterate once."""

    name: str  # for messages and results: it holds no password
    rate: float  # nominal frames a second
    length: int | None = None  # frames, where the source states it
    live: bool = False  # a live source gives its newest frame, and never ends by itself
    dropped: int = 0  # frames of a live source that a newer one replaced before they were taken

    @abstractmethod
    def frames(
        self, seconds: float = math.inf, stop: Event | None = None
    ) -> Generator[VideoFrame, None, None]:
        """The frames of the first `seconds`, or until `stop` is set."""

    def __iter__(self) -> Generator[VideoFrame, None, None]:
        return self.frames()


class StoredVideo(Video):
    """A source that waits for its reader, and so loses no frame."""

    def frames(
        self, seconds: float = math.inf, stop: Event | None = None
    ) -> Generator[VideoFrame, None, None]:
        with closing(ahead(self._read())) as frames:
            for frame in frames:
                if frame.time >= seconds or (stop and stop.is_set()):
                    return
                yield frame

    @abstractmethod
    def _read(self) -> Generator[VideoFrame, None, None]: ...
