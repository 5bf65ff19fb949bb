"""Longitude, latitude and error for pixels and boxes, or the reason that there are none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skyspeck.geo.camera import Camera
from skyspeck.geo.overrides import NO_OVERRIDES, Overrides
from skyspeck.media.pose import NEAR_HORIZON, NoPosition, Pose
from skyspeck.media.resizing import Size

OFF_TERRAIN = "the line of sight does not meet the terrain model"


@dataclass(frozen=True, eq=False)
class Positions:
    rows: np.ndarray  # [N, 3] float64: lon, lat, error_m; NaN where there is no position
    reason: str | None = None  # why some or all are NaN


def pixel_positions(
    pose: Pose, size: Size, pixels: np.ndarray, overrides: Overrides = NO_OVERRIDES
) -> Positions:
    """Where upright pixels `[N, 2]` lie on the ground."""
    return _positions(pose, size, overrides, len(pixels), lambda camera: np.asarray(pixels, float))


def box_positions(
    pose: Pose, size: Size, boxes: np.ndarray, overrides: Overrides = NO_OVERRIDES
) -> Positions:
    """Where the objects in boxes `[N, 4]` stand."""
    return _positions(pose, size, overrides, len(boxes), lambda camera: camera.feet(np.asarray(boxes, float)))


def why_not_placed(camera: Camera, pixels: np.ndarray) -> str:
    """The reason that these pixels met no ground."""
    return OFF_TERRAIN if camera.terrain and np.isfinite(camera.slopes(pixels)).all() else NEAR_HORIZON


def _positions(
    pose: Pose, size: Size, overrides: Overrides, count: int, choose: Callable[[Camera], np.ndarray]
) -> Positions:
    try:
        camera = Camera.from_pose(pose, size, overrides)
    except NoPosition as reason:
        return Positions(np.full((count, 3), np.nan), str(reason))
    pixels = choose(camera)
    places = camera.ground(pixels)
    rows = np.column_stack([camera.plane.lonlat(places[:, :2]), camera.errors(places)])
    lost = np.isnan(places[:, 0])
    return Positions(rows, why_not_placed(camera, pixels[lost]) if lost.any() else None)
