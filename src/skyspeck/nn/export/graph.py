"""Tracing a network into an ONNX graph, and writing it with its card."""

import copy
import io
import warnings
from pathlib import Path

import onnx
import torch

from skyspeck.core.card import CARD_KEY, Card
from skyspeck.core.cost import COST_KEY
from skyspeck.core.files import atomic_path
from skyspeck.nn.cost import measure_cost
from skyspeck.nn.export.editor import Editor
from skyspeck.nn.network import Network
from skyspeck.runtime.runner import STRIDE

OPSET = 17


def export_onnx(network: Network, card: Card, path: Path) -> None:
    """Write the float32 graph, for any batch, height and width. `network` is left as it was."""
    save_onnx(trace(network, card), path)


def trace(network: Network, card: Card) -> onnx.ModelProto:
    """The float32 graph with BatchNorm folded and the card and the cost inside."""
    cells = {0: "batch", 1: "cells"}
    written = io.BytesIO()
    # The tracing exporter is deprecated, but takes a second where its successor takes many.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            copy.deepcopy(network).float().cpu().eval(),
            (torch.zeros(1, 2 * STRIDE, 3 * STRIDE, 3, dtype=torch.uint8),),
            written,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["boxes", "scores"],
            dynamic_axes={"images": {0: "batch", 1: "height", 2: "width"}, "boxes": cells, "scores": cells},
            opset_version=OPSET,
            dynamo=False,
        )
    model = Editor(onnx.load_from_string(written.getvalue())).finish()
    onnx.helper.set_model_props(model, metadata(network, card))
    return model


def metadata(network: Network, card: Card) -> dict[str, str]:
    """What travels with every export, so that nothing needs torch to describe it."""
    return {CARD_KEY: card.to_json(), COST_KEY: measure_cost(network).to_json()}


def with_fixed_size(model: onnx.ModelProto, width: int, height: int) -> onnx.ModelProto:
    """The graph for one image of this size, as compilers for small devices want it."""
    fixed = copy.deepcopy(model)
    for axis, length in zip(
        fixed.graph.input[0].type.tensor_type.shape.dim, (1, height, width, 3), strict=True
    ):
        axis.dim_value = length
    return fixed


def save_onnx(model: onnx.ModelProto, path: Path) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
