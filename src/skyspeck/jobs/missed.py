"""The missed-detection rates MS and MF: the targets that a detector never finds, at two flight speeds."""

import logging
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.dataset import Dataset, class_positions
from skyspeck.datasets.load import load_dataset
from skyspeck.detection.detector import Detector
from skyspeck.media.video.frames import USUAL_RATE
from skyspeck.runtime.runner import Runner
from skyspeck.tracking.flight import Ground
from skyspeck.tracking.replay import Replay, replay, straight_flight

logger = logging.getLogger(__name__)

SLOW, FAST = 5.0, 19.0  # metres a second, as the YOLOFLY paper defines MS and MF
TIMING_ROUNDS, TIMED_FRAMES = 5, 6
FINEST, COARSEST = 0.001, 10.0  # metres a pixel

Detect = Callable[[np.ndarray], Detections]


@dataclass(frozen=True)
class ModelMisses:
    model: str
    latency_ms: float
    slow: Replay
    fast: Replay

    @property
    def ms(self) -> float:
        return self.slow.rate

    @property
    def mf(self) -> float:
        return self.fast.rate


@dataclass(frozen=True)
class Misses:
    images: int
    ground_resolution: float
    fps: float
    models: tuple[ModelMisses, ...]

    def to_json(self) -> dict[str, Any]:
        models = [{"ms": row.ms, "mf": row.mf, **asdict(row)} for row in self.models]
        return {"simulated": True, **asdict(self), "models": models}


def missed(
    data: str | Path,
    *,
    model: str | Path | Runner | Sequence[str | Path | Runner] = "aerial",
    ground_resolution: float = 0.05,
    images: int = 10,
    fps: float = USUAL_RATE,
    latency: Sequence[float] = (),
    slowdown: float = 1.0,
    conf: float | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Misses:
    """Fly each model over `images` labelled stills of `data`, at 5 and at 19 m/s. The flight is simulated.

    A model gets only the frames that its latency leaves it time for. That is measured here, or given in
    milliseconds for each model, and then multiplied by `slowdown`.
    """
    models = list(model) if isinstance(model, Sequence) and not isinstance(model, str) else [model]
    if not FINEST <= ground_resolution <= COARSEST:
        raise SkyspeckError(f"--ground-resolution is in metres a pixel, from {FINEST} to {COARSEST:g}")
    if not all(0 < number < math.inf for number in (images, fps, slowdown, *latency)) or fps > 1000:
        raise SkyspeckError(
            "--images, --fps, --latency and --slowdown must be above 0, and --fps 1000 at most"
        )
    if latency and len(latency) != len(models):
        raise SkyspeckError(
            f"give one --latency for each --model: there are {len(latency)} for {len(models)}"
        )
    detectors = [Detector(each, conf=conf, device=device) for each in models]
    names = [str(each) if isinstance(each, str | Path) else each.card.architecture for each in models]
    dataset = load_dataset(data, prefer="val", progress=progress)
    stills = replace(dataset, samples=tuple(each for each in dataset.samples if not each.difficult.all()))
    if not stills.samples:
        raise SkyspeckError(f"{data} has no labelled object to find")
    chosen = stills.evenly(images).samples
    ground = Ground(chosen)
    detects = [_in_classes_of(dataset, *pair) for pair in zip(detectors, names, strict=True)]

    rows = []
    for name, detect, taken in zip(names, detects, latency or _latencies(detects, ground), strict=True):
        slow, fast = (
            replay(
                ground,
                straight_flight(ground, speed / ground_resolution / fps),
                detect,
                fps,
                taken * slowdown / 1000,
                partial(progress, f"{name} at {speed:g} m/s"),
            )
            for speed in (SLOW, FAST)
        )
        rows.append(ModelMisses(name, taken * slowdown, slow, fast))
    return Misses(len(chosen), ground_resolution, fps, tuple(rows))


def _in_classes_of(dataset: Dataset, detector: Detector, name: str) -> Detect:
    """The detector as it runs on video, with its classes renumbered as the data's."""
    positions = class_positions(detector.card.classes, dataset.classes)
    if (positions < 0).all():
        raise SkyspeckError(f"{name} knows none of the data's classes: {', '.join(dataset.classes)}")
    if unknown := [label for index, label in enumerate(dataset.classes) if index not in positions]:
        logger.warning("%s does not know %s, so it will miss them all", name, ", ".join(unknown))
    steady = detector.steady()

    def detect(pixels: np.ndarray) -> Detections:
        found = steady(pixels)
        found = replace(found, class_ids=positions[found.class_ids], classes=dataset.classes)
        return found[found.class_ids >= 0]

    return detect


def _latencies(detects: Sequence[Detect], ground: Ground) -> list[float]:
    """Median milliseconds from pixels to boxes. The models take turns, so a busy spell slows them all."""
    cameras = straight_flight(ground, (ground.length + ground.still_size[1]) / (TIMED_FRAMES + 0.5))
    frames = [ground.photograph(camera) for camera in cameras]
    times: list[list[float]] = [[] for _ in detects]
    for _ in range(TIMING_ROUNDS):
        for detect, taken in zip(detects, times, strict=True):
            detect(frames[0])  # wakes its threads and warms the cache
            for pixels in frames:
                start = time.perf_counter()
                detect(pixels)
                taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in times]
