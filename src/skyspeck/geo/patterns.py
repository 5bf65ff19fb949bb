"""Tying two views by the pattern of their objects, where the ground is blank: water, snow, fresh tarmac."""

import numpy as np
from scipy.spatial import KDTree

from skyspeck.geo.camera import Camera
from skyspeck.geo.ties import Ties, fit_motion, moved

FEWEST_OBJECTS = 3
MOST_OBJECTS = 300  # of each view
SHIFTS_TRIED = 12
AGREEMENT = 0.8  # metres
EDGE = 0.05  # of the image's long side: an object this near to its edge may well be missed
MATCH_CREDIT, MISS_COST = 0.5, 2.0  # in log-likelihood


def ties_from_objects(a: int, b: int, cameras: list[Camera], feet: list[np.ndarray]) -> Ties | None:
    """Of the shifts that the GPS allows, the one that leaves fewest objects without a partner.

    Counting partners would not do: in a car park, a shift by one bay also finds nearly all of them.
    """
    (in_a, from_a), (in_b, from_b) = (_placed(cameras[view], feet[view]) for view in (a, b))
    if min(len(in_a), len(in_b)) < FEWEST_OBJECTS:
        return None
    error = float(np.hypot(np.median(cameras[a].errors(from_a)), np.median(cameras[b].errors(from_b))))
    shifts = (from_b[None, :, :2] - from_a[:, None, :2]).reshape(-1, 2)
    best, best_score = None, -np.inf
    for shift in _popular(shifts[np.linalg.norm(shifts, axis=1) < 1.5 * error]):
        motion, rows, partners = _settle(shift, from_a, from_b)
        if motion is None:
            continue
        back = np.linalg.inv(np.vstack([motion, [0, 0, 1]]))[:2]
        misses = _in_view(cameras[b], motion, np.delete(from_a, rows, axis=0))
        misses += _in_view(cameras[a], back, np.delete(from_b, partners, axis=0))
        score = MATCH_CREDIT * len(rows) - MISS_COST * misses - 4 * (shift @ shift) / error**2
        if misses < len(rows) and score > best_score:
            best, best_score = Ties(a, b, in_a[rows], in_b[partners], np.ones(len(rows), bool), motion), score
    return best


def _placed(camera: Camera, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = camera.ground(pixels[:MOST_OBJECTS])
    met = np.isfinite(places[:, 0])
    return pixels[:MOST_OBJECTS][met], places[met]


def _popular(shifts: np.ndarray) -> list[np.ndarray]:
    """The shifts that most others lie near, no two of them alike."""
    votes = KDTree(shifts).query_ball_point(shifts, AGREEMENT, return_length=True)
    chosen: list[np.ndarray] = []
    while len(chosen) < SHIFTS_TRIED and votes.max(initial=0) >= FEWEST_OBJECTS:
        chosen.append(shifts[votes.argmax()])
        votes[np.linalg.norm(shifts - chosen[-1], axis=1) < 1.5 * AGREEMENT] = 0
    return chosen


def _settle(
    shift: np.ndarray, from_a: np.ndarray, from_b: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
    """Pair the objects and refit in turn, which also finds the small turn between the views."""
    motion: np.ndarray | None = np.column_stack([np.eye(2), shift])
    tree = KDTree(from_b[:, :2])
    rows = partners = np.zeros(0, int)
    for _ in range(3):
        if motion is not None:
            distances, nearest = tree.query(moved(motion, from_a))
            rows = np.flatnonzero(distances < AGREEMENT)
            partners = nearest[rows]
            enough = len(set(partners)) >= FEWEST_OBJECTS
            motion = fit_motion(from_a[rows], from_b[partners], AGREEMENT)[0] if enough else None
    return motion, rows, partners


def _in_view(camera: Camera, motion: np.ndarray, places: np.ndarray) -> int:
    shifted = np.column_stack([moved(motion, places), places[:, 2]])
    return int(camera.sees(shifted, EDGE * max(camera.size)).sum())
