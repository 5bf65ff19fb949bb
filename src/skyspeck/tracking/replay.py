"""A straight simulated flight as a detector of a given latency would have seen it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from skyspeck.core.boxes import coverage, iou
from skyspeck.core.detections import Detections
from skyspeck.scoring.matching import LEAST_OVERLAP, by_preference, match, overlapping
from skyspeck.tracking.flight import Camera, Ground


@dataclass(frozen=True)
class Replay:
    targets: int
    missed: int  # targets that were found in no frame
    frames: int  # that the camera took
    looks: int  # frames that the detector had time for
    false_alarms: int  # over all looks

    @property
    def rate(self) -> float:
        return self.missed / self.targets


def frames_seen(frames: int, rate: float, latency: float) -> Iterator[int]:
    """The frames that a detector gets if it takes the newest whenever it is free, `latency` seconds each."""
    clock, index = 0.0, 0  # the clock counts frame times
    while index < frames:
        yield index
        clock = max(clock, index) + latency * rate
        index = max(index + 1, math.floor(clock + 1e-9))


def straight_flight(ground: Ground, step: float) -> list[Camera]:
    """`step` pixels a frame, from before the ground to past it: every target crosses the whole frame."""
    width, height = ground.still_size
    tops = np.arange(step - height, ground.length, step).round()  # whole pixels, so that nothing is blurred
    return [Camera((width, height), width / 2, top + height / 2) for top in tops.tolist()]


def identify(ground: Ground, camera: Camera, found: Detections) -> tuple[np.ndarray, int]:
    """The targets that these boxes find, as rows of the ground's, and how many of the boxes are false.

    `found` has the ground's classes and falling scores. A target counts once half of it is in the frame.
    """
    frame = np.array([0, 0, *camera.size])
    whole = camera.sees(ground.boxes)
    shares = coverage(whole, frame)
    rows = np.flatnonzero(shares)
    visible = whole[rows].clip(0, np.tile(camera.size, 2))
    pairs = overlapping(found.boxes, found.class_ids, visible, ground.class_ids[rows], iou)
    no_crowds = np.zeros(len(rows), bool)
    taken = match(by_preference(pairs), LEAST_OVERLAP, no_crowds, len(found))
    excused = (
        coverage(found.boxes[taken < 0, None], camera.sees(ground.ignored)[None]).sum(1) >= LEAST_OVERLAP
    )
    targets = rows[taken[taken >= 0]]
    return targets[shares[targets] >= 0.5], int(np.count_nonzero(~excused))


def replay(
    ground: Ground,
    flight: list[Camera],
    detect: Callable[[np.ndarray], Detections],
    rate: float,
    latency: float,
    reached: Callable[[int, int], None],
) -> Replay:
    """Run `detect` on the frames that it would have had time for, and tell `reached` how far it is."""
    wanted, looks, false_alarms = ~ground.difficult, 0, 0
    for index in frames_seen(len(flight), rate, latency):
        targets, false = identify(ground, flight[index], detect(ground.photograph(flight[index])))
        wanted[targets] = False
        looks, false_alarms = looks + 1, false_alarms + false
        reached(index, len(flight))
    return Replay(int((~ground.difficult).sum()), int(wanted.sum()), len(flight), looks, false_alarms)
