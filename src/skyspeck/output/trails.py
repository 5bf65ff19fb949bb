"""Tracked objects on their frame: a numbered box for each, and the way that it came over the ground."""

from collections.abc import Mapping

import cv2
import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.core.detections import Detections
from skyspeck.output.drawing import colour_of, draw, draw_text
from skyspeck.tracking.camera import carry

TRAIL_SECONDS = 2.0
POINT_SECONDS = 0.1  # between a trail's points: closer ones would show only the boxes' jitter


class TrailPainter:
    """Call it for each frame in turn. Trails are pinned to the ground, so a parked car has none."""

    def __init__(self) -> None:
        self._ids, self._times, self._points = np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 2))

    def __call__(
        self,
        pixels: np.ndarray,
        time: float,
        found: Detections,
        ids: np.ndarray,
        motion: np.ndarray,
        counts: Mapping[str, int],
    ) -> np.ndarray:
        """A copy of `pixels`, drawn on. `motion` is the camera's since the last call."""
        recent = self._times > time - TRAIL_SECONDS
        self._ids, self._times = self._ids[recent], self._times[recent]
        self._points = carry(self._points[recent], motion)
        if not len(self._times) or time - self._times[-1] >= POINT_SECONDS:
            self._ids = np.concatenate([self._ids, ids])
            self._times = np.concatenate([self._times, np.full(len(ids), time)])
            self._points = np.concatenate([self._points, centres(found.boxes)])

        picture = draw(pixels, found, [str(number) for number in ids.tolist()], legend=False)
        self._draw_trails(picture, found, ids)
        x, size = 0, max(12, picture.shape[1] // 90)
        for class_id, name in enumerate(found.classes):
            if name in counts:
                x += draw_text(picture, f"{name} {counts[name]}", (x, 0), colour_of(class_id), size)[0]
        return picture

    def _draw_trails(self, picture: np.ndarray, found: Detections, ids: np.ndarray) -> None:
        order = np.argsort(self._ids, kind="stable")
        owners, points, now = self._ids[order], self._points[order], centres(found.boxes)
        starts, ends = owners.searchsorted(ids), owners.searchsorted(ids, "right")
        rows = np.flatnonzero(ends > starts)
        moved = np.hypot(*(points[starts[rows]] - now[rows]).T) > sizes(found.boxes[rows]).max(1) / 2
        line = max(1, picture.shape[1] // 640)
        for row in rows[moved].tolist():
            trail = np.vstack([points[starts[row] : ends[row]], now[row]]).round().astype(np.int32)
            cv2.polylines(picture, [trail], False, colour_of(int(found.class_ids[row])), line, cv2.LINE_AA)
