"""A model's size and arithmetic, as the papers' tables count them."""

from dataclasses import dataclass

COST_SIDE = 640  # costs are stated for one square image of this side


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
    layers: tuple[LayerCost, ...]
