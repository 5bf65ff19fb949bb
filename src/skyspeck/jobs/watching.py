"""What `detect` and `track` both do with a video: detect in each frame, and place the boxes on the ground."""

import logging
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Event

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path
from skyspeck.core.overlap import behind
from skyspeck.detection.detector import Detector
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import box_positions
from skyspeck.media.pose import NoPosition
from skyspeck.media.telemetry import video_telemetry
from skyspeck.media.video import DamagedVideo, Video, VideoFrame

logger = logging.getLogger(__name__)


def require_one_video(srt: str | Path | None, videos: int) -> None:
    if srt and videos != 1:
        raise SkyspeckError(f"--srt is the telemetry of one video, but the sources hold {videos}")


class Watching:
    """One pass over one video."""

    def __init__(
        self, video: Video, detector: Detector, srt: str | Path | None, overrides: Overrides
    ) -> None:
        self.video, self._overrides = video, overrides
        self._detect = detector.steady()
        path = Path(video.name)
        self.telemetry = (
            video_telemetry(path, local_path(srt) if srt else None) if srt or path.is_file() else None
        )
        self._unplaced: set[str] = set()

    def detected(self, stop: Event | None) -> Generator[tuple[VideoFrame, Detections]]:
        with closing(self.video.frames(stop)) as frames:
            for frame in frames:
                yield frame, self._detect(frame.pixels, self._ground_resolution(frame))

    def positions(self, frame: VideoFrame, boxes: np.ndarray) -> np.ndarray:
        """`[N, 3]` lon, lat, error_m. NaN where unknown; each reason for that is logged once."""
        if self.telemetry is None or not len(boxes):
            return np.full((len(boxes), 3), np.nan)
        positions = box_positions(self.telemetry.pose_at(frame.time), frame.size, boxes, self._overrides)
        if (reason := positions.reason) and reason not in self._unplaced:
            self._unplaced.add(reason)
            logger.warning("no ground position at %.1f s of %s: %s", frame.time, self.video.name, reason)
        return positions.rows

    def _ground_resolution(self, frame: VideoFrame) -> float | None:
        """A hint for the choice of scale, where the telemetry gives one."""
        if self.telemetry:
            with suppress(NoPosition):
                return self._overrides.apply(self.telemetry.pose_at(frame.time)).ground_resolution(frame.size)
        return None


def painter(
    path: Path, rate: float, picture_of: Callable[..., np.ndarray], stack: ExitStack
) -> Callable[..., None]:
    """A function of a frame and more, which has other threads call `picture_of` with them and encode that."""
    from skyspeck.output.video import video_writer

    write, first = stack.enter_context(video_writer(path, rate)), None

    def paint(frame: VideoFrame, *more: object) -> None:
        nonlocal first
        first = frame.time if first is None else first  # an excerpt's drawing starts at 0, too
        write(picture_of(frame, *more), frame.time - first)

    return stack.enter_context(behind(paint))


def shortfall(video: Video, frames: int, damage: DamagedVideo | None, stop: Event) -> str | None:
    """Why a pass that has ended left part of the video out, if it did. No frame at all is an error."""
    if not frames:
        cause = "was stopped before its first frame" if stop.is_set() else "gave no frame"
        raise SkyspeckError(str(damage or f"{video.name} {cause}"))
    if stop.is_set() and not video.live:
        return f"stopped after {frames:,} frames of {video.name}"
    return str(damage) if damage else None
