"""Writing a network as an ONNX file that carries its card."""

import copy
import io
import warnings
from pathlib import Path

import onnx
import torch

from skyspeck.core.card import CARD_KEY, Card
from skyspeck.core.files import atomic_path
from skyspeck.nn.network import Network
from skyspeck.runtime.runner import STRIDE

OPSET = 17


def export_onnx(network: Network, card: Card, path: Path) -> None:
    """Write the float32 graph, for any batch, height and width. `network` is left as it was."""
    save_onnx(trace(network), card, path)


def trace(network: Network, size: tuple[int, int] | None = None) -> onnx.ModelProto:
    """The float32 graph with BatchNorm folded: for any shape, or for one image of `size` (width, height)."""
    network = copy.deepcopy(network).float().cpu().eval()
    width, height = size or (3 * STRIDE, 2 * STRIDE)
    cells = {0: "batch", 1: "cells"}
    free_axes = {"images": {0: "batch", 1: "height", 2: "width"}, "boxes": cells, "scores": cells}
    written = io.BytesIO()
    # The tracing exporter is deprecated, but takes a second where its successor takes many.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network,
            (torch.zeros(1, height, width, 3, dtype=torch.uint8),),
            written,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["boxes", "scores"],
            dynamic_axes=None if size else free_axes,
            opset_version=OPSET,
            dynamo=False,
        )
    return without_aliases(onnx.load_from_string(written.getvalue()))


def without_aliases(model: onnx.ModelProto) -> onnx.ModelProto:
    """Give every constant an initializer of its own, where the tracer wrote a node for it."""
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in list(graph.node):
        if node.op_type == "Constant":
            value = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in constants:
            value = constants[node.input[0]]
        else:
            continue
        constants[node.output[0]] = tensor = graph.initializer.add()
        tensor.CopyFrom(value)
        tensor.name = node.output[0]
        graph.node.remove(node)
    return model


def save_onnx(graph: onnx.ModelProto, card: Card, path: Path) -> None:
    onnx.helper.set_model_props(graph, {CARD_KEY: card.to_json()})
    with atomic_path(path) as scratch:
        scratch.write_bytes(graph.SerializeToString())
