"""A model's size and arithmetic, as the papers' tables count them."""

import json
from dataclasses import asdict, dataclass

from skyspeck.core.errors import SkyspeckError

COST_SIDE = 640  # costs are stated for one square image of this side
ARCHITECTURE_CLASSES = 10  # an untrained network has as many as VisDrone, which the papers' tables count with
COST_KEY = "skyspeck.cost"  # the metadata entry of an ONNX file that holds them, for `info` without torch


@dataclass(frozen=True)
class LayerCost:
    name: str
    kind: str
    shape: tuple[int, ...]  # channels, height and width of the output; empty for a head
    parameters: int
    gflops: float


@dataclass(frozen=True)
class Cost:
    """Operations are those of convolutions and matrix products, a multiply-add counting as two."""

    parameters: int
    gflops: float
    memory_mb: float  # the float32 weights, plus the most that tensors hold at one time during a pass
    layers: tuple[LayerCost, ...]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Cost":
        try:
            cost = json.loads(text)
            layers = tuple(
                LayerCost(
                    str(layer["name"]),
                    str(layer["kind"]),
                    tuple(map(int, layer["shape"])),
                    int(layer["parameters"]),
                    float(layer["gflops"]),
                )
                for layer in cost["layers"]
            )
            return cls(int(cost["parameters"]), float(cost["gflops"]), float(cost["memory_mb"]), layers)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise SkyspeckError(f"the model's table of costs is damaged ({error!r})") from error
