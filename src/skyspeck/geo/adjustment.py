"""Bundle adjustment: the poses and the relief that best fit both the ties and the metadata.

A tie's error is how far from its pixel in view b its spot appears, when put on the ground from view a.
Measured in metres instead, the errors could be made smaller by shrinking the whole survey.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from skyspeck.geo.camera import RELIEF, Camera
from skyspeck.geo.relief import Relief
from skyspeck.geo.ties import Ties
from skyspeck.media.pose import TILT_ERROR

# Standard deviations.
TIE_ERROR = 0.0015  # in long sides of the image: a pixel of its thumbnail, and the lens's flaws
ROUGHNESS = 0.012  # of a spot about the relief, as a share of the camera's height
SLOPE = 0.3  # between neighbouring nodes; a tighter prior would flatten hills by shrinking the survey

NODES_A_HEIGHT = 4  # the relief has this many nodes along a stretch as long as the cameras are high
OUTLIER_SCALES = ((300.0, 30.0, 10.0, 5.0, 3.0), (3.0, 2.0, 2.0))  # for each step of each round
PRIOR_OUTLIER_SCALE = 4.0


@dataclass(frozen=True, eq=False)
class _Spots:
    """Every tie of one round, a row each."""

    a: np.ndarray  # [N] views
    b: np.ndarray
    from_a: np.ndarray  # [N, 2] directions
    from_b: np.ndarray
    noise: np.ndarray  # [N] of a direction
    places: np.ndarray  # [N, 3] as the round began
    base: np.ndarray  # [N] elevation of the flat ground or the terrain model


def adjust(recorded: list[Camera], start: list[Camera], ties: list[Ties]) -> tuple[list[Camera], Relief]:
    """The first round uses the trusted ties. The second lets the others in, if they fit at some height."""
    cameras, relief = start, None
    for round_number, scales in enumerate(OUTLIER_SCALES):
        spots = _gather(cameras, ties, relief, everything=round_number > 0)
        positions = np.array([camera.position for camera in cameras])
        rotations = np.array([camera.rotation for camera in cameras])
        height = float(np.median(positions[spots.a, 2] - spots.places[:, 2]))
        relief = Relief.around(spots.places, height / NODES_A_HEIGHT, relief)
        nodes, shares = relief.weights(spots.places)
        stiffness = _relief_stiffness(relief, height, has_terrain=cameras[0].terrain is not None)
        for scale in scales:
            elevations = spots.base + (relief.heights[nodes] * shares).sum(1)
            errors, by_pose, by_elevation = _linearise(spots, positions, rotations, elevations, scale)
            six = np.arange(6)
            columns = np.hstack(
                [6 * spots.a[:, None] + six, 6 * spots.b[:, None] + six, 6 * len(cameras) + nodes]
            )
            slopes = np.concatenate([by_pose, by_elevation * shares[:, None]], axis=2)  # [N, 2, 16]
            jacobian = sparse.csr_array(
                (slopes.ravel(), columns.repeat(2, axis=0).ravel(), np.arange(errors.size + 1) * 16),
                (errors.size, 6 * len(cameras) + len(relief.heights)),
            )
            offsets, weights = _pose_priors(recorded, positions, rotations)
            priors = sparse.block_diag([sparse.diags_array(weights), stiffness])
            gradient = jacobian.T @ errors.ravel() + priors @ np.r_[offsets, relief.heights]
            step = -_solve(jacobian.T @ jacobian + priors, gradient)
            moves = step[: offsets.size].reshape(-1, 6)
            positions = positions + moves[:, :3]
            rotations = Rotation.from_rotvec(moves[:, 3:]).as_matrix() @ rotations
            relief = relief.raised(step[offsets.size :])
        cameras = [
            replace(camera, position=position, rotation=rotation)
            for camera, position, rotation in zip(cameras, positions, rotations, strict=True)
        ]
    assert relief is not None
    return cameras, relief


def _solve(matrix: sparse.sparray, vector: np.ndarray) -> np.ndarray:
    """The matrix is symmetric and positive definite, so it needs no pivoting."""
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}).solve(vector)


def _gather(cameras: list[Camera], ties: list[Ties], relief: Relief | None, everything: bool) -> _Spots:
    parts = []
    for tie in ties:
        a, b = cameras[tie.a], cameras[tie.b]
        level = a.ground(tie.in_a)
        rows = np.isfinite(level[:, 0]) & (tie.trusted | everything)
        count, level = int(rows.sum()), level[rows]
        parts.append(
            (
                np.full(count, tie.a),
                np.full(count, tie.b),
                a.directions(tie.in_a[rows]),
                b.directions(tie.in_b[rows]),
                np.full(count, TIE_ERROR / b.lens.focal),
                relief.onto(a, level) if relief else level,
                level[:, 2],
            )
        )
    return _Spots(*map(np.concatenate, zip(*parts, strict=True)))


def _linearise(
    spots: _Spots, positions: np.ndarray, rotations: np.ndarray, elevations: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weighted errors `[N, 2]`, and their slopes by both poses `[N, 2, 12]` and by elevation `[N, 2, 1]`."""
    camera_a, camera_b, turn_b = positions[spots.a], positions[spots.b], rotations[spots.b]
    rays = np.einsum("nij,nj->ni", rotations[spots.a], np.column_stack([spots.from_a, np.ones(len(spots.a))]))
    per_rise = rays / rays[:, 2:].clip(max=-0.02)
    drops = camera_a[:, 2] - elevations
    from_a = -per_rise * drops[:, None]
    from_b = camera_a + from_a - camera_b
    local = np.einsum("nji,nj->ni", turn_b, from_b)
    depths = local[:, 2:].clip(min=0.1)
    seen = local[:, :2] / depths

    axes = turn_b.transpose(0, 2, 1)
    by_place = (axes[:, :2] - seen[..., None] * axes[:, 2:]) / depths[..., None]  # [N, 2, 3]
    by_elevation = by_place @ per_rise[..., None]
    by_a = by_place - by_elevation * [0, 0, 1]
    by_pose = [by_a, np.cross(from_a[:, None], by_a), -by_place, np.cross(by_place, from_b[:, None])]

    # A spot above or below the relief moves along one line only, so errors along it count for less.
    line = by_elevation[..., 0] * ROUGHNESS * drops[:, None]
    spread = np.hypot(spots.noise, np.linalg.norm(line, axis=1))
    along = line[:, :, None] * line[:, None] / (spread * (spread + spots.noise))[:, None, None]
    whiten = (np.eye(2) - along) / spots.noise[:, None, None]
    errors = (whiten @ (seen - spots.from_b)[..., None])[..., 0]
    trust = 1 / (1 + np.square(errors / scale).sum(1, keepdims=True))
    whiten *= trust[..., None]
    return errors * trust, whiten @ np.concatenate(by_pose, axis=2), whiten @ by_elevation


def _pose_priors(
    recorded: list[Camera], positions: np.ndarray, rotations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far each of the six values of each pose is from the metadata, and how much that matters."""
    turns = rotations @ np.array([camera.rotation.T for camera in recorded])
    shifts = positions - [camera.position for camera in recorded]
    offsets = np.hstack([shifts, Rotation.from_matrix(turns).as_rotvec()]).ravel()
    errors = np.ravel(
        [
            [*[c.pose.gps_error] * 2, c.height_error, *np.radians([TILT_ERROR, TILT_ERROR, c.pose.yaw_error])]
            for c in recorded
        ]
    )
    return offsets, 1 / (errors**2 + (offsets / PRIOR_OUTLIER_SCALE) ** 2)


def _relief_stiffness(relief: Relief, height: float, has_terrain: bool) -> sparse.sparray:
    """The ground is smooth, stays near one level, and that level is near where it was taken to be."""
    count = len(relief.heights)

    def differences(pairs: np.ndarray) -> sparse.sparray:
        signs, starts = np.tile([1.0, -1.0], len(pairs)), 2 * np.arange(len(pairs) + 1)
        matrix = sparse.csr_array((signs, pairs.ravel(), starts), (len(pairs), count))
        return matrix.T @ matrix

    neighbours = relief.nodes.query_pairs(1.01, output_type="ndarray")
    with_level = np.column_stack([np.arange(count - 1), np.full(count - 1, count - 1)])
    error = (
        ROUGHNESS if has_terrain else RELIEF
    ) * height  # of the mean over one photo, which has many nodes
    return (
        differences(neighbours) / (SLOPE * relief.spacing) ** 2
        + differences(with_level) / (NODES_A_HEIGHT * error) ** 2
        + sparse.diags_array(np.r_[np.zeros(count - 1), error**-2])
    )
