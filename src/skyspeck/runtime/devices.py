"""Where a network can run, and which way present is the fastest."""

import platform
import re
import shutil
from importlib.util import find_spec
from typing import NamedTuple

from skyspeck.core.errors import SkyspeckError

Provider = tuple[str, dict[str, str]]  # one of ONNX Runtime's, and its options

NAMES = ("auto", "cpu", "openvino", "cuda", "tensorrt", "coreml", "mps")
PROVIDERS = {  # ONNX Runtime's name for each accelerator, and the package that has it
    "tensorrt": ("TensorrtExecutionProvider", "onnxruntime-gpu"),
    "cuda": ("CUDAExecutionProvider", "onnxruntime-gpu"),
    "coreml": ("CoreMLExecutionProvider", "onnxruntime on macOS"),
}


class Device(NamedTuple):
    kind: str
    number: int = 0  # of the GPU

    @classmethod
    def parse(cls, name: str) -> Device:
        if numbered := re.fullmatch(r"(cuda|tensorrt):([0-9]{1,3})", name):
            return cls(numbered[1], int(numbered[2]))
        if name not in NAMES:
            raise SkyspeckError(f"unknown device {name!r}: choose from {', '.join(NAMES)}, or cuda:N")
        return cls(name)


def fastest_for_onnx(int8: bool) -> str:
    """TensorRT is left to be asked for: it builds an engine for minutes, at each new shape."""
    if has_nvidia_driver() and has_provider("cuda"):
        return "cuda"
    if platform.system() == "Darwin" and not int8 and has_provider("coreml"):  # it has no quantised operators
        return "coreml"
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")  # on ARM, ONNX Runtime has the INT8 kernels
    return "openvino" if on_x86 and find_spec("openvino") else "cpu"


def providers_for(device: Device) -> list[Provider]:
    """What ONNX Runtime should try before the processor."""
    if device.kind == "cpu":
        return []
    name, package = PROVIDERS[device.kind]
    if not has_provider(device.kind):
        raise SkyspeckError(f"--device {device.kind} needs {package} to run an ONNX file")
    if device.kind == "coreml":
        return [(name, {"ModelFormat": "MLProgram"})]
    gpu = {"device_id": str(device.number)}
    # By default cuDNN times every algorithm of every layer, again for each new shape.
    cuda = (PROVIDERS["cuda"][0], gpu | {"cudnn_conv_algo_search": "HEURISTIC"})
    return [cuda] if device.kind == "cuda" else [(name, gpu), cuda]


def has_provider(kind: str) -> bool:
    import onnxruntime

    return PROVIDERS[kind][0] in onnxruntime.get_available_providers()


def has_nvidia_driver() -> bool:
    """Told without importing torch, which takes seconds. Older Jetsons have no nvidia-smi."""
    return any(map(shutil.which, ("nvidia-smi", "tegrastats")))
