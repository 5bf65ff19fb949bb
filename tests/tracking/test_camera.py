import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.clips import texture

from skyspeck.tracking.camera import CameraMotion, carry
from skyspeck.tracking.consensus import motion_of_boxes
from skyspeck.tracking.flight import Camera

GROUND = texture(1200, 900)
SIZE = (640, 360)
START = Camera(SIZE, 600, 450)
SPOTS = np.array([[0.0, 0], [640, 0], [320, 180], [0, 360], [640, 360]])


def photograph(camera):
    return cv2.warpAffine(GROUND, camera.matrix[:2], camera.size)


def error(motion, camera):
    return np.abs(carry(SPOTS, motion) - carry(SPOTS, camera.matrix @ np.linalg.inv(START.matrix))).max()


def follow(*frames):
    motion = CameraMotion()
    return [motion(frame) for frame in frames][-1]


@settings(max_examples=20)
@given(st.floats(-25, 25), st.floats(-25, 25), st.floats(-3, 3), st.floats(0.97, 1.03))
def test_pans_turns_and_climbs_are_measured_to_a_pixel(across, down, turn, zoom):
    camera = Camera(SIZE, 600 + across, 450 + down, turn, zoom)
    assert error(follow(photograph(START), photograph(camera)), camera) < 1


def test_a_jump_of_a_quarter_of_the_frame_is_found():
    camera = Camera(SIZE, 760, 400)
    assert error(follow(photograph(START), photograph(camera)), camera) < 1


def test_a_large_moving_object_and_a_burnt_in_banner_do_not_mislead():
    camera = Camera(SIZE, 620, 450)
    before, after = photograph(START), photograph(camera)
    before[100:250, 100:300] = after[100:250, 115:315] = texture(200, 150, seed=1)
    before[:30] = after[:30] = texture(640, 30, seed=2)
    assert error(follow(before, after), camera) < 1


def test_a_change_of_resolution_is_a_zoom():
    frame = photograph(START)
    assert carry(SPOTS, follow(frame, cv2.resize(frame, (1280, 720)))) == pytest.approx(2 * SPOTS, abs=1)


def test_blank_frames_cuts_and_slivers_show_no_motion():
    blank = np.full((360, 640, 3), 90, np.uint8)
    assert follow(blank) is None and follow(blank, blank) is None
    assert follow(photograph(START), texture(*SIZE, seed=5)) is None
    assert follow(GROUND[:2], GROUND[:2]) is None


def test_boxes_alone_show_the_motion_though_some_move_come_and_go():
    rng = np.random.default_rng(0)
    corners = rng.uniform((300, 280), (900, 620), (40, 2))
    boxes, camera = np.hstack([corners, corners + 10]), Camera(SIZE, 625, 440, turn=0.4)
    after = camera.sees(boxes)
    after[:8] += np.tile(rng.uniform(-30, 30, (8, 2)), 2)
    assert error(motion_of_boxes(START.sees(boxes)[:36], after[4:], np.eye(3), 50), camera) < 1
