import json
import subprocess
import sys

import pytest

import skyspeck
from skyspeck.core.card import Card, View
from skyspeck.nn.checkpoint import save_model
from skyspeck.nn.export import export_onnx
from skyspeck.nn.presets import build_network


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, network = tmp_path_factory.mktemp("run"), build_network("speck-n", 2)
    card = Card("speck-n", ("bateau", "[bold]船"), View("frames", 512), terms=("For tests only.",))
    save_model(network, card, folder / "model.safetensors")
    export_onnx(network, card, folder / "model.onnx")
    return folder


def test_an_architecture_has_ten_classes(cli):
    status, stdout, _ = cli("info", "yolo11n+aciou=0.25", "--json")
    about = json.loads(stdout)
    assert (status, about["parameters"], round(about["gflops"], 1), len(about["classes"])) == (
        0,
        2591790,
        6.4,
        10,
    )
    assert sum(layer["parameters"] for layer in about["layers"]) == about["parameters"]


def test_the_table_names_the_papers_blocks(cli):
    assert {"C4f", "Mpsa", "DWcDetect", "2,184,049"} <= set(cli("info", "yolofly").stdout.split())


def test_a_files_card_is_shown_as_text(cli, run):
    stdout = cli("info", run).stdout
    assert all(
        text in stdout for text in ("bateau, [bold]船", "whole frames, resized to 512", "For tests only.")
    )


def test_an_export_reports_its_weights_costs_without_torch(run):
    code = "import sys; sys.modules['torch'] = None; from skyspeck.cli.app import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "info", run / "model.onnx", "--json"])
    assert json.loads(printed) == json.loads(json.dumps(skyspeck.info(run / "model.safetensors").summary()))


@pytest.mark.parametrize(
    ("model", "cause"), [("yolo11n+ilf", "not a switch"), ("gone.onnx", "no model"), ("resnet", "yolo11n")]
)
def test_a_bad_model_is_one_line(cli, model, cause):
    status, stdout, stderr = cli("info", model)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1) and cause in stderr
