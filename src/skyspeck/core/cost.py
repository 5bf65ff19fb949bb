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
    def from_json(cls, text: str) -> Cost:
        import msgspec  # detection needs this module, but not the 12 ms that this takes

        try:
            return msgspec.json.decode(text, type=cls)
        except (ValueError, RecursionError) as error:
            raise SkyspeckError(f"the model's table of costs is damaged: {error}") from error
