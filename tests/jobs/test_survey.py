import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.blobs import BlobRunner
from support.flights import (
    DETAIL,
    EXTENT,
    METRES_A_DEGREE,
    assert_each_once,
    drone_photo,
    film,
    fly,
    ground_with,
    lonlat,
    parked_cars,
    view_of,
)

import skyspeck
from skyspeck import SkyspeckError

CARS = parked_cars()
THREE = [(0, y, 0) for y in (-5, 3, 11)]  # a photo spans 32 m from south to north
OUT_AND_BACK = [(-5, y, 0) for y in (-8, 0, 8, 16)] + [(6, y, 180) for y in (16, 8, 0, -8)]
THERE_AND_BACK_AGAIN = [(-5, y, 0) for y in range(-10, 20, 2)] + [(6, y, 180) for y in range(20, -10, -2)]


@pytest.fixture(scope="module")
def ground():
    return ground_with(CARS)


@pytest.fixture
def survey(tmp_path):
    return lambda *sources, **options: skyspeck.survey(
        sources, **{"model": BlobRunner(sight=(5, 500)), "scale": 1, "out": tmp_path / "out", **options}
    )


def save_ortho(path, ground, columns=slice(None)):
    rasterio = pytest.importorskip("rasterio")
    west, north = lonlat([(columns.start or 0) / DETAIL - EXTENT / 2, EXTENT / 2])
    wide, tall = 1 / DETAIL / METRES_A_DEGREE
    transform = rasterio.Affine(wide, 0, west, 0, -tall, north)
    bands = ground[:, columns].transpose(2, 0, 1)
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], "EPSG:4326", transform, "uint8") as file:
        file.write(bands)
    return path


@pytest.mark.parametrize("seed", range(3))
def test_three_photos_with_two_metres_of_gps_error_count_each_car_once(survey, ground, tmp_path, seed):
    result = survey(fly(tmp_path / "card", ground, THREE, seed))
    assert_each_once(result.objects, CARS)
    assert result.objects["sightings"].max() == 3
    assert (result.objects["sightings"] <= result.objects["views"]).all()


def test_a_flight_out_and_back_counts_each_car_once(survey, ground, tmp_path):
    assert_each_once(survey(fly(tmp_path / "card", ground, OUT_AND_BACK)).objects, CARS)


@pytest.mark.parametrize("seed", range(2))
def test_on_blank_ground_the_cars_themselves_align_the_photos(survey, tmp_path, seed):
    card = fly(tmp_path / "card", ground_with(CARS, mottled=False), OUT_AND_BACK, seed)
    assert_each_once(survey(card).objects, CARS)


def test_a_lone_object_on_blank_ground_is_merged_by_gps(survey, tmp_path, caplog):
    result = survey(fly(tmp_path / "card", ground_with([(2, 3)], mottled=False), THREE))
    assert result.objects["sightings"].tolist() == [3]
    assert "3 of the views match none" in caplog.text


def test_a_photo_whose_yaw_is_far_out_is_turned_to_fit(survey, ground, tmp_path):
    card = fly(tmp_path / "card", ground, OUT_AND_BACK)
    drone_photo(card / "DJI_0008.JPG", view_of(ground, (0, 4), 70), lonlat((0, 4)))
    assert_each_once(survey(card).objects, CARS)


def test_a_photo_from_twice_the_height_is_tied_by_the_ground_alone(survey, tmp_path, caplog):
    ground = ground_with([(2, 3)])
    high = view_of(ground, (3, 0), 90, height=60)
    drone_photo(tmp_path / "card/high.jpg", high, lonlat((5, -2)), GimbalYawDegree=90, RelativeAltitude=60)
    assert survey(fly(tmp_path / "card", ground, THREE[:1])).objects["sightings"].tolist() == [2]
    assert "match none" not in caplog.text


def test_flights_far_apart_and_copies_of_a_photo(survey, ground, tmp_path):
    here = drone_photo(tmp_path / "card/a.jpg", view_of(ground, (0, 3), 0), lonlat((0, 3)))
    shutil.copy(here, tmp_path / "card/b.jpg")
    drone_photo(tmp_path / "card/c.jpg", view_of(ground, (0, 3), 0), (-70, -33))
    objects = survey(tmp_path / "card").objects
    assert np.bincount(objects["sightings"]).tolist() == [0, len(CARS), len(CARS)]
    assert np.abs(objects["lat"][objects["sightings"] == 1] + 33).max() < 1e-3


def test_the_files_hold_the_result_and_are_never_overwritten_unasked(survey, ground, tmp_path):
    card = fly(tmp_path / "card", ground, THREE[:2])
    result = survey(card)
    features = json.loads((result.folder / "objects.geojson").read_text())["features"]
    assert [feature["geometry"]["coordinates"][0] for feature in features] == result.objects["lon"].tolist()
    assert {"class", "score", "sightings", "error_m"} <= set(features[0]["properties"])
    assert result.counts == {"red": len(CARS)}
    with pytest.raises(SkyspeckError, match="exists"):
        survey(card)
    assert not survey(card, classes="blue", overwrite=True).counts


def test_bad_photos_are_named_and_the_rest_finish(survey, ground, tmp_path):
    card = fly(tmp_path / "card", ground, THREE)
    (card / "cut.jpg").write_bytes((card / "DJI_0000.JPG").read_bytes()[:9000])
    for name in ("holiday1.jpg", "holiday2.png"):
        Image.new("RGB", (64, 48)).save(card / name)
    result = survey(card)
    assert result.counts == {"red": len(CARS)}
    assert "cut.jpg" in result.failures[0]
    assert "holiday1.jpg and 1 more: the metadata holds no GPS position" in result.failures[1]


def test_without_any_position_nothing_is_written(survey, tmp_path):
    with pytest.raises(SkyspeckError, match="--yaw"):
        survey(drone_photo(tmp_path / "a.jpg", GimbalYawDegree=None))
    assert not (tmp_path / "out").exists()


def test_boxes_near_the_horizon_are_left_out_with_the_reason(survey, tmp_path, caplog):
    pixels = np.full((360, 480, 3), 90, np.uint8)
    pixels[60:80, 100:120] = pixels[300:320, 100:120] = (255, 0, 0)
    assert survey(drone_photo(tmp_path / "a.jpg", pixels, GimbalPitchDegree=-20)).counts == {"red": 1}
    assert "1 of the boxes have no position: the line of sight" in caplog.text


def test_a_photo_of_the_sky_gives_an_empty_report(survey, tmp_path):
    assert not survey(drone_photo(tmp_path / "a.jpg", GimbalPitchDegree=30)).counts


def test_tiles_of_an_orthomosaic_share_the_cars_on_their_seam(survey, ground, tmp_path):
    seam = round((EXTENT / 2 + CARS[3, 0]) * DETAIL)
    tiles = slice(600, seam), slice(seam, 1400)
    paths = [save_ortho(tmp_path / f"{tile.start}.tif", ground, tile) for tile in tiles]
    objects = survey(*paths).objects
    assert_each_once(objects | {"error_m": 0.3}, CARS, within=0.3)


def test_photos_and_an_orthomosaic_of_one_place(survey, ground, tmp_path):
    ortho = save_ortho(tmp_path / "ortho.tif", ground, slice(600, 1400))
    assert survey(ortho, fly(tmp_path / "card", ground, OUT_AND_BACK)).counts == {"red": len(CARS)}


def test_real_oblique_photos_over_their_surface_model(survey, real_data):
    pytest.importorskip("rasterio")
    result = survey(real_data / "dji-oblique", terrain=real_data / "dji-oblique/dsm.tif")
    assert (result.views, result.failures) == (2, [])


def test_a_video_out_and_back_counts_each_car_once(survey, ground, tmp_path):
    pytest.importorskip("av")
    result = survey(film(tmp_path / "DJI_0001.MP4", ground, THERE_AND_BACK_AGAIN))
    assert_each_once(result.objects, CARS)
    assert 4 < result.views < 12


def test_a_video_without_angles_needs_options_and_may_then_turn(survey, ground, tmp_path):
    pytest.importorskip("av")
    video = film(tmp_path / "flight.mkv", ground, THERE_AND_BACK_AGAIN, with_angles=False, embedded=True)
    with pytest.raises(SkyspeckError, match=r"--pitch.*--yaw"):
        survey(video)
    assert_each_once(survey(video, pitch=-90, yaw=0).objects, CARS)


def test_a_video_without_telemetry_is_refused(survey, ground, tmp_path):
    pytest.importorskip("av")
    video = film(tmp_path / "a.mp4", ground, THREE)
    video.with_suffix(".SRT").unlink()
    with pytest.raises(SkyspeckError, match=r"no \.SRT file"):
        survey(video)


def test_telemetry_may_be_named_for_one_video(survey, ground, tmp_path):
    video = film(tmp_path / "DJI_0001.MP4", ground, [(0, y, 0) for y in range(-4, 4, 2)])
    srt = video.with_suffix(".SRT").rename(tmp_path / "flight log.srt")
    with pytest.raises(SkyspeckError, match="one video, but the sources hold 0"):
        survey(fly(tmp_path / "card", ground, THREE[:1]), srt=srt)
    assert survey(video, srt=srt).counts.total() > 0


def test_the_command_on_the_example_flight(cli, tmp_path):
    example = Path(__file__).parents[2] / "examples" / "flight"
    outcome = cli("survey", example, tmp_path / "missing", "--device", "cpu")
    assert outcome.status == 1
    assert "missing does not exist" in outcome.stderr and "car" in outcome.stdout
    found, truth = (
        json.loads(path.read_text())["features"]
        for path in (tmp_path / "runs/survey/objects.geojson", example / "truth.geojson")
    )
    assert len(found) == pytest.approx(len(truth), rel=0.1)
