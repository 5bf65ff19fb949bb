"""From a model as the user names it to its files in another format."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from skyspeck.core.card import Card
from skyspeck.core.cost import ARCHITECTURE_CLASSES
from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.checkpoint import load_model
from skyspeck.nn.export.float16 import to_float16
from skyspeck.nn.export.graph import save_onnx, trace, with_fixed_size
from skyspeck.nn.export.int8 import to_int8
from skyspeck.nn.network import Network
from skyspeck.nn.presets import build_network
from skyspeck.nn.runner import TorchRunner
from skyspeck.runtime.formats import find_model, names_a_file
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import Runner

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Original:
    """What is exported, and what the export is compared with."""

    name: str
    runner: Runner
    source: Network | onnx.ModelProto

    @property
    def precision(self) -> str:
        if isinstance(self.source, Network):
            return "float32"
        types = {tensor.data_type for tensor in self.source.graph.initializer}
        if onnx.TensorProto.INT8 in types:
            return "int8"
        return "float16" if onnx.TensorProto.FLOAT16 in types else "float32"


def open_original(model: str | Path) -> Original:
    """A bundled model, a run's folder, a .safetensors or .onnx file, or an architecture."""
    if names_a_file(model):
        path, kind = find_model(model, prefer="torch")
        if kind == "onnx":
            return Original(str(model), open_model(path, "cpu"), onnx.load(path))
        if kind != "torch":
            raise SkyspeckError(
                f"{path} is an export itself: start from the model's .safetensors or .onnx file"
            )
        network, card = load_model(path)
    else:
        network = build_network(str(model), ARCHITECTURE_CLASSES)
        card = Card(str(model), tuple(map(str, range(ARCHITECTURE_CLASSES))), origin="untrained")
        logger.warning("%s is untrained: its export finds nothing, and serves to time a device.", model)
    return Original(str(model), TorchRunner(network, card), network)


def write_export(
    original: Original,
    path: Path,
    to: str,
    precision: str,
    size: tuple[int, int] | None,
    calibration: list[np.ndarray],
) -> None:
    """Write `path`, and whatever files the format keeps beside it."""
    source, card = original.source, original.runner.card
    hint = "export from the .safetensors file that came with it"
    if to == "ncnn":
        if not isinstance(source, Network):
            raise SkyspeckError(f"ncnn cannot be made from the ONNX file {original.name}: {hint}")
        from skyspeck.nn.export.to_ncnn import save_ncnn

        assert size is not None
        return save_ncnn(source, card, path, size, float16=precision == "float16")

    graph = trace(source, card) if isinstance(source, Network) else source
    if precision != original.precision:
        if original.precision != "float32":
            raise SkyspeckError(f"{original.name} is {original.precision} already: {hint}")
        if precision == "int8":
            graph = to_int8(graph, calibration)
        elif to == "onnx":
            graph = to_float16(graph)
    if size:
        graph = with_fixed_size(graph, *size)
    if to == "onnx":
        return save_onnx(graph, path)
    from skyspeck.nn.export.to_openvino import save_openvino

    return save_openvino(graph, path, float16=precision == "float16")
