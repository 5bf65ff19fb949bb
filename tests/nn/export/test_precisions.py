import copy
import sys
from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from support.tiny import CARD, awaken, tiny_graph, tiny_network
from torch import nn

from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.export import best, export_best, layout
from skyspeck.nn.export.agreement import check_agreement, made_up_images
from skyspeck.nn.export.calibration import Spread, equalise, measure
from skyspeck.nn.export.editor import Editor
from skyspeck.nn.export.float16 import to_float16
from skyspeck.nn.export.graph import save_onnx, trace
from skyspeck.nn.export.int8 import round_together, to_int8
from skyspeck.nn.presets import build_network
from skyspeck.runtime.models import open_model
from skyspeck.runtime.onnx_runner import OnnxRunner
from skyspeck.runtime.openvino_runner import OpenVinoRunner

IMAGES = made_up_images()


def gap(exact, other, tmp_path, device="cpu"):
    onnx.checker.check_model(other)
    save_onnx(other, tmp_path / "other.onnx")
    runner = open_model(tmp_path / "other.onnx", device)
    assert runner.card == CARD
    return check_agreement(OnnxRunner(exact.SerializeToString()), runner, IMAGES, "int8")


@pytest.mark.parametrize("device", ["cpu", "openvino"])
@pytest.mark.parametrize("activation", [nn.ReLU, nn.SiLU])
def test_int8_stays_close_to_float(tmp_path, activation, device):
    exact = trace(tiny_network(activation), CARD)
    logits, boxes = gap(exact, to_int8(exact, IMAGES), tmp_path, device)
    assert 0 < logits < 0.25 and boxes < 0.1


@pytest.mark.parametrize("device", ["cpu", "openvino"])
def test_float16_stays_close_to_float(tmp_path, device):
    half = to_float16(tiny_graph())
    assert half.ByteSize() < 0.8 * tiny_graph().ByteSize()
    assert max(gap(tiny_graph(), half, tmp_path, device)) < 0.02


def test_int8_survives_channels_of_very_different_reach_and_dead_ones(tmp_path):
    network = tiny_network()
    norm, depthwise = network.fine[1][1], network.fine[2][0]
    with torch.no_grad():
        for parameter in norm.parameters():
            parameter[:2] *= 30
        depthwise.weight[:2] /= 30
        depthwise.weight[5] = 0
    exact = trace(network, CARD)
    assert gap(exact, to_int8(exact, IMAGES), tmp_path).logits < 0.3


@pytest.mark.parametrize("name", ["speck-n", "yolofly"])
def test_evening_out_channels_changes_no_result(name):
    exact = trace(awaken(build_network(name, 2)), CARD)
    graph = Editor(exact)
    spreads = measure(exact, [graph.activated(node) for node in graph.convolutions()], IMAGES)
    equalise(graph, spreads)
    original, evened = (OnnxRunner(model.SerializeToString()) for model in (exact, graph.finish()))
    check_agreement(original, evened, IMAGES, "float32")


def test_channels_are_evened_out_across_a_sum():
    graph = Editor(tiny_graph())
    summed = graph.convolutions()[2:4]
    before = [graph.weights(node)[1] for node in summed]
    equalise(graph, measure(tiny_graph(), list(map(graph.activated, graph.convolutions())), IMAGES))
    fine, coarse = (graph.weights(node)[1] / bias for node, bias in zip(summed, before, strict=True))
    assert fine.max() > 1.05
    np.testing.assert_allclose(fine, coarse, rtol=1e-5)


def test_a_channel_that_is_loud_on_one_side_of_a_sum_is_turned_down():
    graph = Editor(tiny_graph())
    summed = graph.convolutions()[2:4]
    bias = graph.weights(summed[0])[1]
    even = np.ones_like(bias)
    loud = np.where(np.arange(len(bias)) == 0, 50, even)
    spreads = measure(tiny_graph(), list(map(graph.activated, graph.convolutions())), IMAGES)
    for node, reach in zip(summed, (even, loud), strict=True):
        spreads[graph.activated(node)] = Spread(-reach, reach, 0 * reach)
    equalise(graph, spreads)
    gain = graph.weights(summed[0])[1] / bias
    assert gain[0] < 0.7 * gain[1:].min()


def test_no_pair_of_products_can_overflow_sixteen_bits():
    kernels = [
        array for array in Editor(to_int8(tiny_graph(), IMAGES)).constants.values() if array.dtype == np.int8
    ]
    assert 2**14 < 2 * 255 * max(int(abs(kernel).max()) for kernel in kernels) < 2**15


def test_speck_runs_in_integers_from_pixels_to_heads(tmp_path):
    exact = trace(build_network("speck-n", 2), CARD)
    assert (
        sys.prefix.encode() not in exact.SerializeToString() and b".py" not in str(exact.graph.node).encode()
    )
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "fused.onnx"), 3
    save_onnx(to_int8(exact, IMAGES), written := tmp_path / "model.onnx")
    onnxruntime.InferenceSession(written, options, ["CPUExecutionProvider"])
    operators = Counter(node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node)
    assert operators["QLinearConv"] == len(Editor(exact).convolutions())
    assert operators["QuantizeLinear"] == operators["Resize"] == 0

    request = OpenVinoRunner(written).compile((1, 128, 160, 3))
    layers = (layer.get_rt_info() for layer in request.get_compiled_model().get_runtime_model().get_ops())
    kernels = [
        info["primitiveType"].astype(str) for info in layers if info["layerType"].astype(str) == "Convolution"
    ]
    assert kernels and not [kernel for kernel in kernels if kernel.endswith("f32")]


def test_the_layout_for_integer_kernels_changes_no_result(monkeypatch):
    def outputs():
        return OnnxRunner(to_int8(tiny_graph(), IMAGES).SerializeToString())(np.stack([IMAGES[0]] * 2))

    rewritten = outputs()
    monkeypatch.setattr(layout, "doubles_a_map", lambda *_: False)
    np.testing.assert_array_equal(outputs()[1], rewritten[1])

    graph = Editor(tiny_graph())
    stem = graph.convolutions()[0]
    assert layout.regroup_stem(graph, stem)
    nodes = graph.take_nodes()
    pixels = graph.append("Transpose", stem.input[0], perm=layout.TO_CHANNELS_LAST)
    stem.input[0] = layout.regrouped(graph, pixels, layout.GROUPED_BYTES)
    at = nodes.index(stem)
    graph.nodes = [*nodes[:at], *graph.nodes, *nodes[at:]]
    original, regrouped = (OnnxRunner(model.SerializeToString()) for model in (tiny_graph(), graph.finish()))
    check_agreement(original, regrouped, IMAGES, "float32")


def test_a_kernel_is_rounded_so_as_to_keep_its_sum():
    kernel = np.random.default_rng(0).uniform(-63, 63, (8, 8, 5, 5))
    rounded = round_together(kernel)
    assert (rounded == rounded.round()).all() and abs(rounded - kernel).max() < 1 and abs(rounded).max() <= 63
    assert abs((rounded - kernel).sum(axis=(2, 3))).max() <= 0.5


@pytest.mark.parametrize("damage", [lambda kernel: kernel[::-1].copy(), lambda kernel: kernel * np.nan])
def test_a_graph_that_computes_something_else_is_refused(damage):
    graph = Editor(tiny_graph())
    last = graph.convolutions()[-1]
    kernel, bias = graph.weights(last)
    graph.set_weights(last, damage(kernel), bias)
    original, broken = (OnnxRunner(model.SerializeToString()) for model in (tiny_graph(), graph.finish()))
    with pytest.raises(SkyspeckError, match="refused"):
        check_agreement(original, broken, IMAGES, "float32")


@pytest.mark.parametrize(
    ("seconds", "aps", "precision", "ap"),
    [
        ([2, 1], [0.2, 0.196], "int8", 0.196),
        ([2, 1], [0.2, 0.194], "float32", 0.2),
        ([1, 1], [0.2], "float32", 0.2),
    ],
)
def test_training_leaves_int8_only_if_faster_and_as_good(tmp_path, monkeypatch, seconds, aps, precision, ap):
    monkeypatch.setattr(best, "best_seconds", lambda *_: seconds)
    network, aps = tiny_network().train(), iter(aps)
    before = copy.deepcopy(network.state_dict())
    choice = export_best(network, CARD, tmp_path / "model.onnx", IMAGES, lambda runner: next(aps))
    assert (choice.precision, choice.ap) == (precision, ap)
    assert (b"QuantizeLinear" in (tmp_path / "model.onnx").read_bytes()) == (precision == "int8")
    assert network.training
    torch.testing.assert_close(network.state_dict(), before)


def test_int8_survives_a_layer_whose_channels_are_mostly_dead(tmp_path):
    network = tiny_network()
    norm = network.fine[1][1]
    with torch.no_grad():
        norm.bias[len(norm.bias) // 4 :] = -1e3
    exact = trace(network, CARD)
    assert gap(exact, to_int8(exact, IMAGES), tmp_path).logits < 0.3
