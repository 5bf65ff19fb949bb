"""The renderer behind part of `aerial`'s training data: its labels must fit what it paints."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from skyspeck.core.boxes import coverage

GROUND = np.full((192, 256, 3), (0, 255, 0), np.uint8)


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "aerial_data")
    return importlib.import_module


@pytest.mark.parametrize("name", ["vehicles.car", "vehicles.van", "vehicles.bus", "vehicles.truck"])
@pytest.mark.parametrize("tilt", [0, 55])
def test_a_box_fits_the_painted_vehicle(module, name, tilt):
    rng, (file, kind) = np.random.default_rng(tilt), name.split(".")
    camera = module("camera").Camera.over(GROUND, 0.1, tilt, True, rng)._replace(light=np.array([0, 0, 0]))
    camera = camera._replace(haze=np.array([255, 0, 0]))  # every thing is red, and a shadow stays green
    thing = getattr(module(file), kind)(rng).moved(module("solids").turn(0.6), 0)
    picture, (box,), labels = camera.photograph(GROUND, [], [thing], rng)
    rows, columns = np.nonzero(picture[..., 0] > 128)
    assert labels == [kind]
    # One pixel for rounding outwards, and one for lamps, which stand up to 10 cm proud of a rounded corner.
    assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2)


def test_a_hidden_object_has_no_label(module):
    rng, solids = np.random.default_rng(0), module("solids")
    camera, car = module("camera").Camera.over(GROUND, 0.1, 60, True, rng), module("vehicles").car(rng)
    wall = solids.Thing([solids.block((-5, 5), (-3, -2), (0, 6), (90, 90, 90))])
    assert camera.photograph(GROUND, [], [car, wall], rng)[2] == []
    assert camera.photograph(GROUND, [], [car, wall.moved(np.eye(3), [0, 6, 0])], rng)[2] == ["car"]


def test_traffic_keeps_clear_of_a_streets_own_objects(module):
    cars = np.array([[20, 20, 40, 36], [120, 90, 140, 106], [200, 150, 220, 166]], float)
    _, boxes, labels = module("streets").street(GROUND, cars, ["car"] * 3, np.random.default_rng(0))
    assert len(boxes) == len(labels) > 6 and np.array_equal(boxes[:3], cars)
    assert coverage(cars[:, None], boxes[None, 3:]).max() < 0.25
