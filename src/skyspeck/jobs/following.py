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
from skyspeck.jobs.watching import Watching
from skyspeck.media.video import Video, VideoFrame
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


class Follower:
    """The model and its options, which serve every video of a run. Making it checks them."""

    def __init__(
        self,
        model: str | Path | Runner,
        conf: float | None,
        classes: str | Iterable[str] | None,
        scale: float | str,
        device: str,
    ) -> None:
        runner = open_model(model, device) if isinstance(model, str | Path) else model
        self.card = runner.card
        self.threshold = chosen_conf(conf, self.card.threshold)
        # Every class is tracked and the unwanted are dropped after the vote: a car may pass for a van.
        self.wanted = chosen_classes(classes, self.card.classes)
        self.detector = Detector(runner, conf=WEAK_SHARE * self.threshold, scale=scale, runners_up=False)


class Following:
    """One pass over one video. Its objects' numbers go on from `last_id`."""

    def __init__(
        self, follower: Follower, video: Video, srt: str | Path | None, overrides: Overrides, last_id: int = 0
    ) -> None:
        self.video, self._wanted, self._last_id = video, follower.wanted, last_id
        self.classes = follower.card.classes
        self._tracker = Tracker(self.classes, follower.threshold, follower.card.overlapping)
        self._watching = Watching(video, follower.detector, srt, overrides)
        self.located = self._watching.telemetry is not None

    def counts(self) -> Counter[str]:
        counts, names = self._tracker.counts(), (self.classes[class_id] for class_id in self._wanted)
        return +Counter({name: counts[name] for name in names})

    def objects(self) -> dict[int, tuple[int, int]]:
        """The id and class of each wanted object, by its track's serial number."""
        verdicts = self._tracker.objects.items()
        return {serial: (self._last_id + id, kind) for serial, (id, kind) in verdicts if kind in self._wanted}

    def steps(self, stop: Event | None = None) -> Generator[Step]:
        camera = CameraMotion()
        detected = self._watching.detected(stop)
        # On a live source, a frame detected in advance would be stale by the time that it was asked for.
        detected = detected if self.video.live else ahead(detected)
        with closing(detected):
            for frame, found in detected:
                sighted = self._tracker.update(found, frame.time, frame.size, camera(frame.pixels))
                positions = self._watching.positions(frame, sighted.found.boxes)
                shown = (sighted.ids > 0) & np.isin(sighted.found.class_ids, self._wanted)
                result = TrackedFrame(
                    **vars(frame),
                    found=sighted.found[shown],
                    ids=self._last_id + sighted.ids[shown],
                    positions=positions[shown],
                    counts=self.counts(),
                    motion=sighted.motion,
                    dropped=self.video.dropped,
                )
                yield Step(result, sighted, positions)
