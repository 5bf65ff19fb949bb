"""Writing OpenVINO's own format."""

from pathlib import Path

import onnx

from skyspeck.runtime.openvino_runner import import_openvino


def save_openvino(model: onnx.ModelProto, path: Path, float16: bool) -> None:
    """`path` is the .xml file, which keeps the card; the weights go beside it, as .bin."""
    openvino = import_openvino()
    openvino.save_model(openvino.Core().read_model(model.SerializeToString()), path, compress_to_fp16=float16)
