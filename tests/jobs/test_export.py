import dataclasses

import numpy as np
import pytest
import torch
from support.squares import COLOURS, write_squares
from support.tiny import CARD, awaken, tiny_graph, tiny_network

import skyspeck
from skyspeck.core.card import Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.nn import checkpoint
from skyspeck.nn.export import accuracy
from skyspeck.nn.export.accuracy import Change, check_changes
from skyspeck.nn.export.graph import save_onnx
from skyspeck.nn.export.to_ncnn import save_ncnn
from skyspeck.nn.presets import build_network
from skyspeck.runtime.models import open_model
from skyspeck.scoring.score import Figures

SQUARES_CARD = dataclasses.replace(
    CARD, classes=tuple(COLOURS), view=dataclasses.replace(CARD.view, frame_size=128)
)


@pytest.fixture
def weights(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "build_network", lambda *_: tiny_network())
    checkpoint.save_model(tiny_network(), SQUARES_CARD, tmp_path / "run" / "model.safetensors")
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("to", "out", "options", "files"),
    [
        ("onnx", "a.onnx", ["--size", "120x64"], {"a.onnx"}),
        ("openvino", "", [], {"model.xml", "model.bin"}),
        ("openvino", "a.b.xml", ["--size", "128x64"], {"a.b.xml", "a.b.bin"}),
        ("ncnn", "", ["--size", "128x64"], {"model.param", "model.bin", "model.json"}),
    ],
)
def test_an_export_detects_what_its_original_does(cli, weights, tmp_path, to, out, options, files):
    folder = tmp_path / "för 蓝"
    outcome = cli("export", weights, "--to", to, "--out", folder / out, *options)
    assert outcome.status == 0 and "For tests." in outcome.stderr
    assert {path.name for path in folder.iterdir()} == files
    image = np.random.default_rng(0).integers(0, 256, (64, 128, 3), np.uint8)
    expected, found = (
        skyspeck.Detector(model, scale=1, device="cpu")(image) for model in (weights, folder / out)
    )
    assert len(expected) and list(found.labels) == list(expected.labels)
    np.testing.assert_allclose(found.boxes, expected.boxes, atol=0.05)


@pytest.mark.parametrize("to", ["onnx", "openvino"])
def test_an_export_puts_no_cap_on_a_crowd(weights, tmp_path, to):
    written = skyspeck.export(weights, to, out=tmp_path / "out")
    image = np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8)
    expected, found = (
        len(skyspeck.Detector(model, scale=1, conf=0.01, device="cpu")(image))
        for model in (weights, written.path)
    )
    assert expected > 1600 and found == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(
    ("architecture", "to"),
    [("speck-n", "openvino"), ("yolo11n+dysample+c4f", "openvino"), ("yolo11n", "ncnn")],
)
def test_real_architectures_pass_their_check(tmp_path, architecture, to):
    torch.manual_seed(0)
    path = tmp_path / "model.safetensors"
    checkpoint.save_model(awaken(build_network(architecture, 2)), Card(architecture, ("a", "b")), path)
    written = skyspeck.export(path, to, out=tmp_path / "out", size=(128, 64))
    assert 0 < written.disagreement.boxes < 0.01


@pytest.mark.parametrize("to", ["onnx", "openvino"])
def test_int8_prints_its_loss_by_size(cli, weights, tmp_path, to):
    outcome = cli("export", weights, "--to", to, "--int8", "--data", write_squares(tmp_path / "data"))
    assert outcome.status == 0
    assert all(word in outcome.stdout for word in ("all", "16-32", "loss", "int8"))
    assert open_model(tmp_path / "runs" / "export").card == SQUARES_CARD


def test_calibration_never_sees_the_scored_images(tmp_path):
    images, scored = accuracy.split_data(write_squares(tmp_path / "data"), SQUARES_CARD, lambda *_: None)
    assert (len(images), len(scored.samples)) == (5, 5)
    for sample in scored.samples:
        assert not any(np.array_equal(accuracy.read_image(sample.image, 1), image) for image in images)


def change(loss, objects=1000):
    return Change(*(Figures(objects, ap, 0, 0, 0, 0) for ap in (0.2, 0.2 - loss / 100)))


def test_a_loss_in_one_size_counts_only_with_enough_objects():
    check_changes({"all": change(0.9), "<8": change(9, objects=20)}, max_loss=1)
    with pytest.raises(SkyspeckError, match=r"<8: 3\.5"):
        check_changes({"all": change(0.2), "<8": change(3.5)}, max_loss=1)


def test_a_bad_export_leaves_the_old_file(cli, weights, tmp_path, monkeypatch):
    monkeypatch.setattr(accuracy, "measure_changes", lambda *_: {"all": change(2)})
    (out := tmp_path / "old.onnx").write_text("old")
    arguments = ("export", weights, "--int8", "--data", write_squares(tmp_path / "data"), "--out", out)
    assert "exists" in cli(*arguments).stderr
    refused = cli(*arguments, "--overwrite")
    assert (refused.status, out.read_text()) == (2, "old") and "all: 2.0" in refused.stderr
    assert cli(*arguments, "--overwrite", "--max-loss", 3).status == 0
    assert "--float16" in cli("detect", tmp_path / "data", "--model", out, "--device", "tensorrt").stderr
    assert "int8 already" in cli("export", out, "--float16").stderr


def test_an_onnx_file_can_be_the_original(tmp_path):
    save_onnx(tiny_graph(), tmp_path / "model.onnx")
    written = skyspeck.export(tmp_path / "model.onnx", "openvino", out=tmp_path / "half", float16=True)
    assert open_model(written.path).card == CARD
    with pytest.raises(SkyspeckError, match="safetensors"):
        skyspeck.export(tmp_path / "model.onnx", "ncnn", out=tmp_path / "ncnn")
    fixed = skyspeck.export(tmp_path / "model.onnx", out=tmp_path / "fixed", size="64").path
    assert skyspeck.export(fixed, "openvino", out=tmp_path / "same").size == (64, 64)
    with pytest.raises(SkyspeckError, match="fixed size already"):
        skyspeck.export(fixed, out=tmp_path / "other", size="96")


def test_an_operator_that_ncnn_lacks_is_named(tmp_path):
    network = tiny_network()
    network.fine.register_forward_hook(lambda module, inputs, output: output.sort(dim=1).values)
    with pytest.raises(SkyspeckError, match=r"no layer for .*sort"):
        save_ncnn(network, CARD, tmp_path / "model.param", (64, 64), float16=False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["aerial", "--to", "tflite"], "one of onnx"),
        (["aerial", "--int8"], "needs --data"),
        (["aerial", "--int8", "--float16"], "not both"),
        (["aerial", "--int8", "--to", "ncnn"], "ncnn2int8"),
        (["aerial", "--size", "big"], "WIDTHxHEIGHT"),
        (["aerial", "--size", "99999x64"], "4096"),
        (["aerial", "--to", "openvino", "--out", "a.onnx"], "folder or a .xml"),
        (["aerial", "--max-loss", "nan"], "--max-loss"),
        (["gone.safetensors"], "no model"),
        (["resnet"], "resnet"),
    ],
)
def test_a_bad_call_gets_one_line(cli, tmp_path, arguments, cause):
    outcome = cli("export", *arguments)
    assert outcome.status == 2 and cause in outcome.stderr and outcome.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
