import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import skyspeck
from skyspeck.output.render.flight import SITE, Flight, Plan

EXAMPLE = Path(__file__).parents[2] / "examples" / "flight"


def test_the_true_boxes_lie_where_the_true_objects_stand():
    flight = Flight(Plan(1, 2, size=(480, 270)))
    places = SITE.metres(flight.lonlat)
    assert np.median(KDTree(places).query(places, 2)[0][:, 1]) == pytest.approx(2.5, abs=0.1)
    for shot in flight:
        whole = ((shot.truth.boxes > 0) & (shot.truth.boxes < shot.camera.size * 2)).all(1)
        under = shot.camera.ground(shot.camera.feet(shot.truth.boxes[whole]))[:, :2]
        assert whole.sum() > 20 and np.linalg.norm(under - places[shot.objects[whole]], axis=1).max() < 0.8


def test_the_command_writes_photos_that_can_be_located(cli, tmp_path):
    assert "rendered photos: 1" in cli("sample", "made", "--lines", 1, "--photos", 1).stdout
    row = next(csv.DictReader((tmp_path / "made/truth.csv").read_text().splitlines()))
    truth = json.loads((tmp_path / "made/truth.geojson").read_text())["features"][int(row["object"])]
    found = skyspeck.locate(tmp_path / "made" / row["source"], float(row["x1"]), float(row["y1"]))
    gap = SITE.metres(np.array([found.lon, found.lat])) - SITE.metres(truth["geometry"]["coordinates"])
    assert np.linalg.norm(gap) < found.error_m
    assert "exists" in cli("sample", "made").stderr
    assert cli("sample", "other", "--lines", 10**9).status == 2


def test_the_example_flight_is_small():
    assert 0 < sum(path.stat().st_size for path in EXAMPLE.iterdir()) < 1_000_000
