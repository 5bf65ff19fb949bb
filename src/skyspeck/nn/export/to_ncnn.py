"""Writing ncnn's format, through its converter pnnx."""

import copy
import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import pnnx
import torch
from torch import Tensor, nn

# No longer public. The converter also reads ONNX, but then gets the YOLO heads' sums wrong.
from torch.jit._trace import trace

from skyspeck.core.card import Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.export.graph import metadata
from skyspeck.nn.network import Network


class FromPlanes(nn.Module):
    """ncnn holds an image as three float planes."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        prediction = self.network.predict(pixels)
        return prediction.boxes, prediction.logits.sigmoid()


def save_ncnn(network: Network, card: Card, path: Path, size: tuple[int, int], float16: bool) -> None:
    """`path` is the .param file; the weights (.bin) and the card (.json) go beside it."""
    width, height = size
    path = path.absolute()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"), torch.no_grad():
        module = FromPlanes(copy.deepcopy(network)).eval()
        trace(module, torch.zeros(1, 3, height, width), check_trace=False).save(f"{scratch}/traced.pt")
        options = {
            "inputshape": f"[1,3,{height},{width}]",
            "fp16": int(float16),
            "ncnnparam": path,
            "ncnnbin": path.with_suffix(".bin"),
        }
        command = [pnnx.EXEC_PATH, "traced.pt", *(f"{name}={value}" for name, value in options.items())]
        status = subprocess.run(command, cwd=scratch, capture_output=True).returncode
    if status or not path.exists():
        raise SkyspeckError(f"ncnn's converter failed on {card.architecture}, with exit status {status}")
    if lacking := unconverted_operators(path.read_text()):
        raise SkyspeckError(f"ncnn has no layer for {', '.join(lacking)}, which {card.architecture} uses")
    beside = {"width": width, "height": height} | {
        key: json.loads(text) for key, text in metadata(network, card).items()
    }
    path.with_suffix(".json").write_text(json.dumps(beside, indent=2))


def unconverted_operators(param: str) -> list[str]:
    """The converter leaves what it cannot express under torch's name, such as F.grid_sample or aten::exp."""
    layer_types = {line.split()[0] for line in param.splitlines()[2:] if line.strip()}
    return sorted(name for name in layer_types if not name.isalnum())
