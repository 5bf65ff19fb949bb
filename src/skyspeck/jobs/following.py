"""The pipeline behind `track` and `track_frames`: decode, detect, follow the camera, associate, locate."""

import logging
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.overlap import ahead
from skyspeck.datasets.dataset import chosen_classes
from skyspeck.detection.choices import chosen_conf
from skyspeck.detection.detector import Detector
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import box_positions
from skyspeck.media.pose import NoPosition
from skyspeck.media.telemetry import video_telemetry
from skyspeck.media.video import VideoFrame, open_video
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import Runner
from skyspeck.tracking.camera import CameraMotion
from skyspeck.tracking.tracker import WEAK_SHARE, Sighted, Tracker

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class TrackedFrame(VideoFrame):
    """A frame (`index`, `time`, `pixels`) and the objects in it."""

    found: Detections  # each with the class that leads its track's vote so far
    ids: np.ndarray  # [N] each object's number, from 1
    positions: np.ndarray  # [N, 3] lon, lat, error_m; NaN where unknown
    counts: Counter[str]  # distinct objects so far
    motion: np.ndarray  # [3, 3] homography from the previous frame's pixels to this one's
    dropped: int  # frames of a live source that were skipped so far


@dataclass(frozen=True, eq=False)
class Step:
    """A frame's result, and beside it the boxes of all tracks: candidates and unwanted classes too."""

    frame: TrackedFrame
    sighted: Sighted
    positions: np.ndarray


class Following:
    """One run over one source. Making it checks the options and opens the source."""

    def __init__(
        self,
        source: str | Path,
        model: str | Path | Runner,
        conf: float | None,
        classes: str | Iterable[str] | None,
        scale: float | str,
        device: str,
        fps: float,
        seconds: float | None,
        srt: str | Path | None,
        overrides: Overrides,
    ) -> None:
        if seconds is not None and not seconds > 0:
            raise SkyspeckError(f"--seconds must be above 0, not {seconds}")
        runner = open_model(model, device) if isinstance(model, str | Path) else model
        self.classes = runner.card.classes
        threshold = chosen_conf(conf, runner.card.threshold)
        # Every class is tracked and the unwanted are dropped after the vote: a car may pass for a van.
        self.wanted = chosen_classes(classes, self.classes)
        self.tracker = Tracker(self.classes, threshold, runner.card.overlapping)
        self._detect = Detector(runner, conf=WEAK_SHARE * threshold, scale=scale, runners_up=False).steady()
        self._seconds, self._overrides = seconds or np.inf, overrides
        self.video = open_video(source, fps)
        may_have_telemetry = srt or Path(self.video.name).is_file()
        self.telemetry = (
            video_telemetry(Path(source), Path(srt) if srt else None) if may_have_telemetry else None
        )
        self._unplaced: set[str] = set()

    def counts(self) -> Counter[str]:
        counts = self.tracker.counts()
        return +Counter({self.classes[class_id]: counts[self.classes[class_id]] for class_id in self.wanted})

    def steps(self, stop: Event | None = None) -> Generator[Step, None, None]:
        camera = CameraMotion()
        # On a live source, a frame detected in advance would be stale by the time that it was asked for.
        detected = self._detected(stop) if self.video.live else ahead(self._detected(stop))
        with closing(detected):
            for frame, found in detected:
                sighted = self.tracker.update(found, frame.time, frame.size, camera(frame.pixels))
                positions = self._positions(frame.time, frame.size, sighted.found.boxes)
                shown = (sighted.ids > 0) & np.isin(sighted.found.class_ids, self.wanted)
                result = TrackedFrame(
                    **vars(frame),
                    found=sighted.found[shown],
                    ids=sighted.ids[shown],
                    positions=positions[shown],
                    counts=self.counts(),
                    motion=sighted.motion,
                    dropped=self.video.dropped,
                )
                yield Step(result, sighted, positions)

    def _detected(self, stop: Event | None) -> Generator[tuple[VideoFrame, Detections], None, None]:
        with closing(self.video.frames(self._seconds, stop)) as frames:
            for frame in frames:
                yield frame, self._detect(frame.pixels, self._ground_resolution(frame))

    def _ground_resolution(self, frame: VideoFrame) -> float | None:
        """A hint for the choice of scale, where the telemetry gives one."""
        if self.telemetry:
            with suppress(NoPosition):
                return self._overrides.apply(self.telemetry.pose_at(frame.time)).ground_resolution(frame.size)
        return None

    def _positions(self, time: float, size: tuple[int, int], boxes: np.ndarray) -> np.ndarray:
        if self.telemetry is None or not len(boxes):
            return np.full((len(boxes), 3), np.nan)
        positions = box_positions(self.telemetry.pose_at(time), size, boxes, self._overrides)
        if positions.reason and positions.reason not in self._unplaced:
            self._unplaced.add(positions.reason)
            logger.warning("no ground position for boxes at %.1f s: %s", time, positions.reason)
        return positions.rows
