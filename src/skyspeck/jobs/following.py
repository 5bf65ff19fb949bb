"""The pipeline behind `track` and `track_frames`: decode, detect, follow the camera, associate, locate."""

from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.overlap import ahead
from skyspeck.datasets.dataset import chosen_classes
from skyspeck.detection.choices import chosen_conf
from skyspeck.detection.detector import Detector
from skyspeck.geo.overrides import Overrides
from skyspeck.jobs.watching import Watching, chosen_seconds
from skyspeck.media.video import VideoFrame, open_video
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import Runner
from skyspeck.tracking.camera import CameraMotion
from skyspeck.tracking.tracker import WEAK_SHARE, Sighted, Tracker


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
        limit = chosen_seconds(seconds)
        runner = open_model(model, device) if isinstance(model, str | Path) else model
        self.classes = runner.card.classes
        threshold = chosen_conf(conf, runner.card.threshold)
        # Every class is tracked and the unwanted are dropped after the vote: a car may pass for a van.
        self.wanted = chosen_classes(classes, self.classes)
        self.tracker = Tracker(self.classes, threshold, runner.card.overlapping)
        detector = Detector(runner, conf=WEAK_SHARE * threshold, scale=scale, runners_up=False)
        self.video = open_video(source, fps)
        self._watching = Watching(self.video, detector, limit, srt, overrides)
        self.telemetry = self._watching.telemetry

    def counts(self) -> Counter[str]:
        counts = self.tracker.counts()
        return +Counter({self.classes[class_id]: counts[self.classes[class_id]] for class_id in self.wanted})

    def steps(self, stop: Event | None = None) -> Generator[Step, None, None]:
        camera = CameraMotion()
        detected = self._watching.detected(stop)
        # On a live source, a frame detected in advance would be stale by the time that it was asked for.
        detected = detected if self.video.live else ahead(detected)
        with closing(detected):
            for frame, found in detected:
                sighted = self.tracker.update(found, frame.time, frame.size, camera(frame.pixels))
                positions = self._watching.positions(frame, sighted.found.boxes)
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
