import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.geo.camera import HEIGHT_ERROR, RELIEF, Camera
from skyspeck.geo.positions import box_positions
from skyspeck.media.lens import Lens
from skyspeck.media.pose import GPS_ERROR, TILT_ERROR, YAW_ERROR, Pose

SIZE = (4000, 3000)


def pose(yaw=0.0, pitch=-90.0, roll=0.0, height=60.0, focal=0.7):
    return Pose(10.0, 60.0, height, None, yaw, pitch, roll, Lens(focal))


@given(st.floats(-180, 180), st.floats(-100, -50), st.floats(-5, 5), st.floats(0, 4000), st.floats(0, 3000))
def test_a_place_projects_back_to_its_pixel(yaw, pitch, roll, x, y):
    camera = Camera.from_pose(pose(yaw, pitch, roll), SIZE)
    assert camera.project(camera.ground(np.array([[x, y]])))[0] == pytest.approx([x, y], abs=1e-6)


def test_a_positive_roll_lowers_the_right_side():
    assert Camera.from_pose(pose(pitch=0, roll=10), SIZE).rotation[2, 0] < 0


def test_an_object_stands_at_its_centre_from_above_and_at_its_foot_from_the_side():
    box = np.array([[100.0, 100, 120, 160]])
    feet = [Camera.from_pose(pose(pitch=pitch), SIZE).feet(box)[0] for pitch in (-90, -45, 0)]
    assert np.array(feet) == pytest.approx(np.array([[110, 130], [110, 145], [110, 160]]))


def test_only_the_boxes_near_the_horizon_lose_their_position():
    found = box_positions(pose(pitch=-20), SIZE, np.array([[0, 0, 9, 9], [2000, 2500, 2009, 2509]]))
    assert np.isnan(found.rows).sum(1).tolist() == [3, 0] and "horizon" in found.reason
    assert box_positions(Pose(), SIZE, np.zeros((0, 4))).rows.shape == (0, 3)


@pytest.mark.parametrize("pitch", [-90, -50])
def test_the_stated_error_holds_the_sensor_errors_that_it_assumes(pitch):
    rng, pixel = np.random.default_rng(0), np.array([[3500.0, 800.0]])
    camera = Camera.from_pose(pose(pitch=pitch), SIZE)
    stated = camera.ground(pixel)
    height_error = np.hypot(HEIGHT_ERROR, RELIEF * np.linalg.norm(stated - camera.position))
    draws = rng.normal(
        [0, pitch, 0, 60, 0.7], [YAW_ERROR, TILT_ERROR, TILT_ERROR, height_error, 0.021], (400, 5)
    )
    true = np.vstack([Camera.from_pose(pose(*draw), SIZE).ground(pixel) for draw in draws])
    misses = np.linalg.norm((true - stated)[:, :2] + rng.normal(0, GPS_ERROR, (400, 2)), axis=1)
    assert 0.93 < np.mean(misses < camera.errors(stated)) < 0.995
