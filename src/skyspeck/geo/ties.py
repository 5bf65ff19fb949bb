"""Ties: the same spots of ground in two neighbouring views."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from skyspeck.geo.camera import Camera
from skyspeck.geo.features import Features, match_features

SECTORS = 8
CANDIDATES = 48
MOST_TIES = 80  # for each pair of views
FEWEST_TIES = 12
FEWEST_AGAINST_METADATA = 30
AGREEMENT = 0.012  # how near to the fitted motion a tie lies, as a share of the camera's height
LARGEST_STRETCH = 1.6


@dataclass(frozen=True, eq=False)
class Ties:
    a: int
    b: int
    in_a: np.ndarray  # [N, 2] pixels
    in_b: np.ndarray
    trusted: np.ndarray  # [N] whether it moves with the majority; the rest are wrong, or high or low
    motion: np.ndarray  # [2, 3] affine, from where a's metadata puts a spot to where b's does


def neighbours(cameras: list[Camera]) -> list[tuple[int, int]]:
    """Pairs worth matching: each view with the nearest that it overlaps in each direction.

    The nearest few alone would all lie on the same flight line, and leave the lines untied to each other.
    """
    usable = [index for index, camera in enumerate(cameras) if len(camera.footprint)]
    if len(usable) < 2:
        return []
    centres = np.array([cameras[index].footprint[:, :2].mean(0) for index in usable])
    _, nearest = KDTree(centres).query(centres, min(CANDIDATES, len(usable)))
    pairs = set()
    for row, others in enumerate(nearest):
        others = others[others != row]
        east, north = (centres[others] - centres[row]).T
        sectors = np.round(np.arctan2(north, east) / (2 * np.pi) * SECTORS) % SECTORS
        for other in {*others[:2], *others[np.unique(sectors, return_index=True)[1]]}:
            a, b = sorted((usable[row], usable[other]))
            pairs.add((a, b))
    return [(a, b) for a, b in sorted(pairs) if cameras[b].sees(cameras[a].footprint).any()]


def ties_from_features(a: int, b: int, cameras: list[Camera], features: list[Features]) -> Ties | None:
    """Matches that agree on one motion. One that the metadata rules out needs many more of them."""
    in_a, in_b = match_features(features[a], features[b])
    from_a, from_b = cameras[a].ground(in_a), cameras[b].ground(in_b)
    apart = np.linalg.norm(from_a[:, :2] - from_b[:, :2], axis=1)
    plausible = apart < cameras[a].errors(from_a) + cameras[b].errors(from_b)
    for rows, fewest in ((plausible, FEWEST_TIES), (np.isfinite(apart), FEWEST_AGAINST_METADATA)):
        if rows.sum() < fewest:
            continue
        tolerance = AGREEMENT * float(np.median(cameras[a].position[2] - from_a[rows, 2]))
        motion, trusted = fit_motion(from_a[rows], from_b[rows], tolerance)
        if motion is None or trusted.sum() < max(fewest, 0.2 * np.isfinite(apart).sum()):
            continue
        if rows is plausible or _keeps_distance(motion, cameras[a], cameras[b]):
            some = np.linspace(0, len(trusted) - 1, min(len(trusted), MOST_TIES)).astype(int)
            return Ties(a, b, in_a[rows][some], in_b[rows][some], trusted[some], motion)
    return None


def _keeps_distance(motion: np.ndarray, a: Camera, b: Camera) -> bool:
    """Whether the cameras are as far apart as the GPS says. If not, the ground is a look-alike."""
    by_gps, by_image = (math.dist(at, b.position[:2]) for at in (a.position[:2], moved(motion, a.position)))
    return abs(by_image - by_gps) < 4 * math.hypot(a.pose.gps_error, b.pose.gps_error) + 0.3 * by_gps


def fit_motion(start: np.ndarray, end: np.ndarray, tolerance: float) -> tuple[np.ndarray | None, np.ndarray]:
    """The turn, scaling and shift that most places agree on, and which do. None if the scaling is absurd."""
    origin = start[0, :2]  # OpenCV works in float32
    motion, agree = cv2.estimateAffinePartial2D(
        start[:, :2] - origin, end[:, :2] - origin, ransacReprojThreshold=tolerance
    )
    if motion is None or not 1 / LARGEST_STRETCH < math.hypot(*motion[:, 0]) < LARGEST_STRETCH:
        return None, np.zeros(len(start), bool)
    motion[:, 2] += origin - motion[:, :2] @ origin
    return motion, agree.ravel().astype(bool)


def moved(motion: np.ndarray, places: np.ndarray) -> np.ndarray:
    return places[..., :2] @ motion[:, :2].T + motion[:, 2]
