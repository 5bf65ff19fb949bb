"""Mending headings that are far out, as when one --yaw stands for a video in which the drone turns."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from skyspeck.geo.camera import Camera
from skyspeck.geo.ties import Ties, moved
from skyspeck.media.pose import YAW_ERROR

SURE_ENOUGH = np.radians(8)  # the largest error at which the GPS track may overrule the compass


def with_headings_mended(cameras: list[Camera], ties: list[Ties], groups: np.ndarray) -> list[Camera]:
    """The ties say how the views of a group are turned against each other, and the GPS track how all are.

    Turns are unit complex numbers, anticlockwise, by which each view must turn about its own camera.
    """
    turns = np.ones(len(cameras), complex)
    yaw_errors = np.array([camera.pose.yaw_error for camera in cameras])
    between = {}
    for tie in ties:
        turn = complex(*tie.motion[:, 0]) / np.hypot(*tie.motion[:, 0])
        between[tie.a, tie.b], between[tie.b, tie.a] = 1 / turn, turn
    a, b = np.array([(tie.a, tie.b) for tie in ties]).T
    weakness = [1 / (1 + tie.trusted.sum()) for tie in ties]
    forest = minimum_spanning_tree(coo_array((weakness, (a, b)), (len(cameras),) * 2))

    # Where b's image shows the spot beneath a, against where the GPS puts it.
    places = np.array([camera.position[:2] for camera in cameras])
    by_image = (np.array([moved(tie.motion, places[tie.a]) for tie in ties]) - places[b]) @ [1, 1j]
    by_gps = (places[a] - places[b]) @ [1, 1j]
    for group in np.unique(groups[a]):
        order, parents = breadth_first_order(forest, np.flatnonzero(groups == group)[0], directed=False)
        for view in order[1:]:
            turns[view] = turns[parents[view]] * between[parents[view], view]
        own = groups[a] == group
        by_track = (by_gps[own] / turns[b[own]] * by_image[own].conj()).sum()
        gps_error = 2 * max(cameras[view].pose.gps_error for view in order)
        is_sure = gps_error < SURE_ENOUGH * np.linalg.norm(by_gps[own])
        by_compass = (turns[order] / yaw_errors[order] ** 2).sum().conj()
        turns[order] *= np.exp(1j * np.angle(by_track if is_sure else by_compass))
        track_error = math.degrees(gps_error / np.linalg.norm(by_gps[own])) if is_sure else np.inf
        # A doubtful heading is now as sure as the best in its group, or as the track.
        yaw_errors[order] = yaw_errors[order].clip(max=max(YAW_ERROR, min(track_error, *yaw_errors[order])))
    return list(map(_turned, cameras, turns, yaw_errors.tolist(), strict=True))


def _turned(camera: Camera, turn: complex, yaw_error: float) -> Camera:
    about_up = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
    return replace(
        camera, pose=replace(camera.pose, yaw_error=yaw_error), rotation=about_up @ camera.rotation
    )
