import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from skyspeck.geo.alignment import align
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import Features, find_features
from skyspeck.geo.ties import neighbours
from skyspeck.media.lens import Lens
from skyspeck.media.photo_pose import TURNED_YAW_ERROR
from skyspeck.media.plane import Plane
from skyspeck.media.pose import Pose

PLANE, SIZE = Plane(10, 60), (4000, 3000)


def camera_at(east, north, yaw=0.0, pitch=-90.0, height=60.0):
    lon, lat = PLANE.lonlat(np.array([east, north]))
    return Camera.from_pose(Pose(lon, lat, height, None, yaw, pitch, 0, Lens(0.7)), SIZE).in_plane(PLANE)


def test_flight_lines_are_tied_across_however_close_the_photos_along_them():
    cameras = [camera_at(east, north) for east in (0, 40, 900) for north in range(0, 60, 4)]
    assert {(a // 15, b // 15) for a, b in neighbours(cameras)} == {(0, 0), (0, 1), (1, 1), (2, 2)}


@pytest.mark.parametrize(("pitch", "level"), [(-90, 0), (-90, -15), (-55, 0)])
def test_views_agree_over_hills_that_no_terrain_model_gave(pitch, level):
    rng = np.random.default_rng(0)
    spots = rng.uniform([-90, -80, 0], [90, 140, 0], (3000, 3))
    spots[:, 2] = level + 4 * np.sin(spots[:, 0] / 30) + 3 * np.cos(spots[:, 1] / 25)
    looks = rng.integers(0, 255, (len(spots), 128), np.uint8)
    plan = np.array([(east, north, 0, pitch, 60) for east in (-25, 0, 25) for north in (-32, -16, 0, 16, 32)])
    true = [camera_at(*row) for row in plan]
    recorded = [camera_at(*row) for row in rng.normal(plan, [2, 2, 2, 0.7, 0.5])]
    seen = [np.flatnonzero(camera.sees(spots)) for camera in true]
    features = [
        Features(rng.normal(camera.project(spots[rows]), 2), looks[rows])
        for camera, rows in zip(true, seen, strict=True)
    ]
    refined = align(recorded, features, [np.zeros((0, 2))] * len(true))

    def scatter_and_error(alignment):
        places = np.full((len(true), len(spots), 2), np.nan)
        for view, rows in enumerate(seen):
            places[view, rows] = alignment.ground(view, features[view].pixels)[:, :2]
        shared = np.isfinite(places[..., 0]).sum(0) > 2
        middle = np.nanmean(places[:, shared], 0)
        scatter, error = (np.linalg.norm(a - middle, axis=-1) for a in (places[:, shared], spots[shared, :2]))
        return np.nanpercentile(scatter, 90), np.median(error)

    before, after = (
        scatter_and_error(replace(refined, cameras=recorded, relief=None)),
        scatter_and_error(refined),
    )
    assert before[0] > 3 and after[0] < 0.3
    assert after[1] < 2


@pytest.mark.parametrize("occupied", [0.7, 1])
def test_without_features_the_pattern_of_cars_ties_views_that_are_a_whole_bay_out(occupied):
    cars = np.array([(east, north, 0) for east in np.arange(-20, 20, 2.5) for north in (-6, 0, 12)])
    cars = cars[np.random.default_rng(0).random(len(cars)) < occupied]
    feet = [camera_at(0, 0).project(cars), camera_at(10, 5, yaw=2).project(cars)]
    blank = find_features(np.zeros((90, 120, 3), np.uint8), SIZE)
    alignment = align([camera_at(0, 0), camera_at(12.5, 5)], [blank] * 2, feet)
    assert np.abs(alignment.ground(0, feet[0]) - alignment.ground(1, feet[1])).max() < 0.1


def test_look_alike_ground_does_not_pull_distant_views_together():
    rng = np.random.default_rng(0)
    same = Features(rng.uniform(0, 3000, (200, 2)), rng.integers(0, 255, (200, 128), np.uint8))
    assert align([camera_at(0, 0), camera_at(60, 0)], [same] * 2, [np.zeros((0, 2))] * 2).loose == 2


@pytest.fixture(scope="module")
def benchmark():
    pytest.importorskip("rasterio")
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "positions.py")


def test_real_photos_agree_with_each_other(real_data, benchmark):
    gaps = benchmark["gaps_between_photos"](sorted(real_data.glob("dji-photos/*.JPG")))
    assert np.median(gaps["metadata"]) < 2 and np.median(gaps["refined"]) < 0.5


@pytest.mark.parametrize("terrain", [None, "dsm.tif"])
def test_real_oblique_photos_agree_with_their_solved_poses(real_data, benchmark, terrain):
    folder = real_data / "dji-oblique"
    errors, stated = benchmark["errors_against_solved_poses"](folder, terrain and folder / terrain)
    assert np.mean(errors < stated) > 0.9


@pytest.mark.parametrize("doubtful", [{1}, {0, 1, 2, 3}])
def test_the_images_settle_a_heading_that_was_guessed_half_a_turn_wrong(doubtful):
    rng = np.random.default_rng(0)
    spots = rng.uniform([-60, -60, 0], [60, 100, 0], (1000, 3))
    looks = rng.integers(0, 255, (len(spots), 128), np.uint8)
    true = [camera_at(0, north) for north in (0, 16, 32, 48)]
    features = [
        Features(each.project(spots[rows]), looks[rows]) for each in true for rows in [each.sees(spots)]
    ]
    recorded = list(true)
    for view in doubtful:
        guess = camera_at(0, 16 * view, yaw=180)
        recorded[view] = replace(guess, pose=replace(guess.pose, yaw_error=TURNED_YAW_ERROR))
    aligned = align(recorded, features, [np.zeros((0, 2))] * 4)
    corner = np.array([[100.0, 100.0]])
    assert aligned.ground(1, corner) == pytest.approx(true[1].ground(corner), abs=1)
    assert aligned.cameras[1].errors(aligned.ground(1, corner)) < 20
