"""The networks cost what the papers say, and what the search's own arithmetic says."""

import functools
import runpy
from pathlib import Path

import pytest

from skyspeck.nn.cost import measure_cost
from skyspeck.nn.yolo.network import Yolo
from skyspeck.nn.yolo.spec import parse_yolo
from skyspeck.scoring.published import PAPERS

SINGLE_SWITCHES = [
    (paper, model) for paper in PAPERS for model in PAPERS[paper].rows if model.count("+") == 1
]


@functools.cache
def cost(model, classes=10, side=640):
    return measure_cost(Yolo(parse_yolo(model), classes), side)


def test_yolo11n_has_the_baselines_parameters_layer_by_layer():
    backbone = [464, 4672, 6640, 36992, 26080, 147712, 87040, 295424, 346112, 164608, 249728]
    neck = [111296, 32096, 36992, 86720, 147712, 378880]
    counts = [layer.parameters for layer in cost("yolo11n").layers if layer.parameters]
    assert counts == [*backbone, *neck, 432606 + 16]
    assert (cost("yolo11n").parameters, round(cost("yolo11n").gflops, 1)) == (2591790, 6.4)


@pytest.mark.parametrize(
    ("model", "classes", "parameters"), [("yolo11n", 80, 2624080), ("yolo11s", 10, 9431662)]
)
def test_other_baselines_have_their_published_parameters(model, classes, parameters):
    assert cost(model, classes, side=32).parameters == parameters


@pytest.mark.parametrize(("model", "published"), [("msf-yolo", (2.8, 17.5)), ("yolofly", (2.1, 5.0))])
def test_a_papers_model_is_within_a_tenth_of_its_published_cost(model, published):
    assert (cost(model).parameters / 1e6, cost(model).gflops) == pytest.approx(published, rel=0.1)


@pytest.mark.parametrize(("paper", "model"), SINGLE_SWITCHES)
def test_a_single_switch_is_within_15_percent_of_its_row(paper, model):
    row, ours = PAPERS[paper].rows[model], cost(model, side=160)
    assert (ours.parameters / 1e6, 16 * ours.gflops) == pytest.approx(
        (row.parameters_m, row.gflops), rel=0.15
    )


def test_the_searchs_arithmetic_agrees_with_the_networks():
    search = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "wirings.py"))
    for paper, model in (("msf-yolo", "yolo11n+unshuffle+difm+ilff"), ("yolofly", "yolofly")):
        counted = (cost(model).parameters / 1e6, cost(model).gflops)
        assert search["row_cost"](search["BUILT"][paper], model) == pytest.approx(counted, rel=1e-3)
