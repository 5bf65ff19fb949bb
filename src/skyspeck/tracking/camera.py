"""How the camera moved between two frames, from their pixels.

A motion is a 3x3 homography from the earlier frame's pixels to the later one's.
"""

import cv2
import numpy as np

THUMBNAIL = 384  # long side at which frames are compared; averaging many points recovers the precision
CELL = 24  # each square of this side offers its best corner, so the points cover the ground evenly
FLAT = 2e-5  # corner strength below which a square holds only noise
AGREEMENT = 0.7  # thumbnail pixels within which a point follows the fitted motion
FEWEST_POINTS = 12
LEAST_SHARE, CONVINCING = 0.2, 0.6  # of the corners, to agree with a motion
PERSPECTIVE_SHARE = 0.5  # of all squares must agree before eight parameters are safer than four


def carry(points: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Where `[N, 2]` points on the ground appear after a motion."""
    mapped = points @ motion[:, :2].T + motion[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def shift_by(offset: np.ndarray | tuple[float, float]) -> np.ndarray:
    motion = np.eye(3)
    motion[:2, 2] = offset
    return motion


class CameraMotion:
    """Call it with each RGB frame in turn. It gives the motion since the last, or `None` if none shows."""

    def __init__(self) -> None:
        self._thumbnail: np.ndarray | None = None
        self._shrink = np.eye(3)  # from the last frame's pixels to its thumbnail's
        self._expected: np.ndarray | None = None  # the last motion, between thumbnails

    def __call__(self, pixels: np.ndarray) -> np.ndarray | None:
        before, shrink_before, expected = self._thumbnail, self._shrink, self._expected
        self._expected = None
        after = self._thumbnail = _thumbnail(pixels)
        self._shrink = np.diag([after.shape[1] / pixels.shape[1], after.shape[0] / pixels.shape[0], 1])
        if before is None or before.shape != after.shape or min(after.shape) < 2 * CELL:
            return None
        corners = _corners(before)
        if len(corners) < FEWEST_POINTS:
            return None
        motion, agreeing = _follow(before, after, corners, np.eye(3) if expected is None else expected)
        if expected is None or agreeing < CONVINCING * len(corners):
            # After a jolt, or on a pattern that repeats, the nearest fit is wrong: search the whole picture.
            offset, _ = cv2.phaseCorrelate(before.astype(np.float32), after.astype(np.float32))
            other, other_agreeing = _follow(before, after, corners, shift_by(np.array(offset)))
            if other_agreeing > agreeing:
                motion, agreeing = other, other_agreeing
        if agreeing < max(FEWEST_POINTS, LEAST_SHARE * len(corners)):
            return None
        self._expected = motion
        return np.linalg.inv(self._shrink) @ motion @ shrink_before


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    size = [max(1, round(side * THUMBNAIL / max(pixels.shape[:2]))) for side in pixels.shape[1::-1]]
    # Averaging by two is several times as fast as by any other factor, and enough against aliasing.
    double = cv2.resize(pixels, [2 * side for side in size], interpolation=cv2.INTER_LINEAR)
    return cv2.resize(cv2.cvtColor(double, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


def _corners(grey: np.ndarray) -> np.ndarray:
    """The strongest corner of each square that has one, float32 `[N, 2]`."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    strength = cv2.cornerMinEigenVal(grey, 5)[: rows * CELL, : columns * CELL]
    squares = strength.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows, columns, -1)
    row, column = np.nonzero(squares.max(2) > FLAT)
    down, across = np.divmod(squares.argmax(2)[row, column], CELL)
    return np.column_stack([column * CELL + across, row * CELL + down]).astype(np.float32)


def _follow(
    before: np.ndarray, after: np.ndarray, start: np.ndarray, guess: np.ndarray
) -> tuple[np.ndarray, int]:
    """The motion that most corners share, searching from where `guess` puts them, and how many those are."""
    end, followed, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        start,
        carry(start, guess).astype(np.float32),
        winSize=(16, 16),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    start, end = start[followed[:, 0] == 1], end[followed[:, 0] == 1]
    if len(start) < FEWEST_POINTS:
        return guess, 0
    enough_for_perspective = PERSPECTIVE_SHARE * before.size / CELL**2
    if len(start) >= enough_for_perspective:
        motion, agree = cv2.findHomography(start, end, cv2.RANSAC, AGREEMENT, maxIters=100)
        if motion is not None and agree.sum() >= enough_for_perspective:
            return motion, int(agree.sum())
    motion, agree = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=AGREEMENT, maxIters=100)
    return (guess, 0) if motion is None else (np.vstack([motion, [0, 0, 1]]), int(agree.sum()))
