"""Opening a model with the engine that suits its file and the machine."""

import logging
from importlib.util import find_spec
from pathlib import Path

from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.runtime import devices
from skyspeck.runtime.contract import UnusableModel
from skyspeck.runtime.devices import Device
from skyspeck.runtime.formats import find_model, is_int8
from skyspeck.runtime.runner import Runner

logger = logging.getLogger(__name__)

DEVICES_OF_FORMAT = {
    "onnx": ("cpu", "openvino", "cuda", "tensorrt", "coreml"),
    "openvino": ("cpu", "openvino"),
    "ncnn": ("cpu",),
    "torch": ("cpu", "cuda", "mps"),
}


def open_model(model: str | Path, device: str = "auto", threads: int | None = None) -> Runner:
    """A bundled model, a model's file, or a folder that `train` or `export` wrote.

    By default it runs in the fastest way present, on every core that this process may use.
    """
    asked = Device.parse(device)
    path, kind = find_model(model)
    if kind == "onnx" and _goes_to_torch(asked):
        path, kind = find_model(model, prefer="torch")  # a file that was named stays itself
    if asked.kind not in ("auto", *DEVICES_OF_FORMAT[kind]):
        raise SkyspeckError(f"{path} runs on {' or '.join(DEVICES_OF_FORMAT[kind])}, not on {asked.kind}")
    try:
        return _OPENERS[kind](path, asked, threads)
    except UnusableModel as error:
        raise SkyspeckError(f"{path} {error}") from error


def _goes_to_torch(asked: Device) -> bool:
    """Whether there is a GPU that only torch can reach."""
    if asked.kind not in ("auto", "cuda"):
        return asked.kind == "mps"
    return devices.has_nvidia_driver() and not devices.has_provider("cuda") and _torch_has("cuda")


def _open_onnx(path: Path, asked: Device, threads: int | None) -> Runner:
    kind = devices.fastest_for_onnx(is_int8(path)) if asked.kind == "auto" else asked.kind
    if kind == "tensorrt" and is_int8(path):
        raise UnusableModel("is INT8 for processors, which TensorRT cannot read: export it with --float16")
    if kind == "openvino":
        return _open_openvino(path, asked, threads)

    from skyspeck.runtime.onnx_runner import OnnxRunner

    providers = devices.providers_for(Device(kind, asked.number))
    runner = OnnxRunner(path, providers, threads)
    # ONNX Runtime falls back to the processor when a provider's libraries are missing.
    if providers and runner.provider != providers[0][0]:
        problem = f"ONNX Runtime could not start {kind}: check its driver and libraries"
        if asked.kind != "auto":
            raise SkyspeckError(problem)
        logger.warning("%s. The model runs on the processor.", problem)
    return runner


def _open_openvino(path: Path, asked: Device, threads: int | None) -> Runner:
    require_extra("openvino", "running a model with OpenVINO")
    from skyspeck.runtime.openvino_runner import OpenVinoRunner

    return OpenVinoRunner(path, threads)


def _open_ncnn(path: Path, asked: Device, threads: int | None) -> Runner:
    require_extra("ncnn", "running an ncnn model")
    from skyspeck.runtime.ncnn_runner import NcnnRunner

    return NcnnRunner(path, threads)


def _open_torch(path: Path, asked: Device, threads: int | None) -> Runner:
    """The networks live in `nn`, so these imports point upwards. torch keeps its own count of threads."""
    require_extra("train", f"running {path.name}")
    from skyspeck.nn.checkpoint import load_model
    from skyspeck.nn.runner import ReplayingRunner, TorchRunner

    kind = asked.kind
    if kind == "auto":
        kind = next(filter(_torch_has, ("cuda", "mps")), "cpu")
    elif kind != "cpu" and not _torch_has(kind, asked.number):
        raise SkyspeckError(f"torch finds no such {kind} device here: use --device cpu")
    if kind == "cuda":
        return ReplayingRunner(*load_model(path), f"cuda:{asked.number}")
    return TorchRunner(*load_model(path), kind)


def _torch_has(kind: str, number: int = 0) -> bool:
    if not all(map(find_spec, ("torch", "timm", "safetensors"))):
        return False
    from skyspeck.nn.gpus import gpu_count

    return number < gpu_count(kind)


_OPENERS = {"onnx": _open_onnx, "openvino": _open_openvino, "ncnn": _open_ncnn, "torch": _open_torch}
