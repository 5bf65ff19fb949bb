"""The frames of a video that a survey needs: one each time that the view has moved on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from skyspeck.geo.camera import Camera
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import why_not_placed
from skyspeck.media.pose import NoPosition
from skyspeck.media.telemetry import Telemetry
from skyspeck.media.video import VideoFrame

LOOK_EVERY = 0.2  # seconds between the frames that are worth offering
MOVED_ON = 0.25  # of the image's short side: the overlap that a mapping flight would have
MOVED_AT_ALL = 0.05  # more than a hovering drone drifts


def keyframes(
    frames: Iterable[VideoFrame], telemetry: Telemetry, overrides: Overrides, skipped: defaultdict[str, float]
) -> Iterator[tuple[VideoFrame, Camera]]:
    """`skipped` gains the seconds of video that have no position, by the reason."""
    taken: Camera | None = None
    furthest, reached = None, MOVED_AT_ALL  # the frame that has moved most since the one taken
    looked = -LOOK_EVERY
    for frame in frames:
        elapsed, looked = frame.time - looked, frame.time
        try:
            size = frame.pixels.shape[1], frame.pixels.shape[0]
            camera = Camera.from_pose(telemetry.pose_at(frame.time), size, overrides)
            if not len(camera.footprint):
                raise NoPosition(why_not_placed(camera, np.array([[size[0] / 2, size[1]]])))
        except NoPosition as reason:
            skipped[str(reason)] += elapsed
            continue
        movement = _movement(taken, camera) if taken else np.inf
        if movement >= MOVED_ON:
            taken, furthest, reached = camera, None, MOVED_AT_ALL
            yield frame, camera
        elif movement > reached:
            furthest, reached = (frame, camera), movement
        elif furthest and movement < reached - MOVED_AT_ALL:  # turning back: no later frame shows that ground
            yield furthest
            taken, furthest, reached = furthest[1], None, MOVED_AT_ALL
    if furthest:
        yield furthest


def require_some_position(telemetry: Telemetry, overrides: Overrides) -> None:
    """Raise the commonest reason if no moment has a position, so that no video is decoded in vain."""
    reasons: Counter[str] = Counter()
    for seconds in {round(time) for time in telemetry.times}:
        try:
            Camera.from_pose(telemetry.pose_at(seconds), (1, 1), overrides)
            return
        except NoPosition as reason:
            reasons[str(reason)] += 1
    raise NoPosition(reasons.most_common(1)[0][0])


def _movement(before: Camera, after: Camera) -> float:
    """How far the ground has typically moved in the image, in short sides."""
    shifts = after.in_plane(before.plane).project(before.footprint) - before.project(before.footprint)
    return float(np.median(np.nan_to_num(np.linalg.norm(shifts, axis=1), nan=1e9))) / min(after.size)
