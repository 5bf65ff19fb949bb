"""What every architecture shares: uint8 pixels in, boxes and scores out."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn


class Level(NamedTuple):
    """One grid of cells. Predictions list the levels one after another, each row by row."""

    stride: int
    height: int
    width: int
    smallest: float = 0  # objects whose longer side is under this are left to other levels


@dataclass(frozen=True)
class Prediction:
    """A batch's raw output, in float32 whatever the precision of the layers."""

    logits: Tensor  # [N, cells, classes]
    boxes: Tensor  # [N, cells, 4] pixel xyxy
    levels: tuple[Level, ...]
    bins: Tensor | None = None  # [N, cells, 4, bins] logits of left, top, right, bottom distances in strides


def cell_centres(level: Level, device: torch.device) -> Tensor:
    """Pixel x and y of a level's cells, `[height * width, 2]`."""
    xs = (torch.arange(level.width, device=device, dtype=torch.float32) + 0.5) * level.stride
    ys = (torch.arange(level.height, device=device, dtype=torch.float32) + 0.5) * level.stride
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=-1).reshape(-1, 2)


def cells_last(maps: Tensor) -> Tensor:
    """`[N, channels, H, W]` to float32 `[N, H * W, channels]`."""
    return maps.permute(0, 2, 3, 1).flatten(1, 2).float()


class Network(nn.Module):
    """A detector. Architectures implement `predict`; `forward` is the graph that gets exported."""

    def predict(self, pixels: Tensor) -> Prediction:
        """Float RGB from 0 to 255, `[N, 3, H, W]`, with sides that are multiples of 32."""
        raise NotImplementedError

    def classifiers(self) -> list[nn.Conv2d]:
        """The last convolutions of the class branches: the only layers with one row for each class."""
        raise NotImplementedError

    def early_layers(self, count: int) -> list[nn.Module]:
        """The first `count` stages that come pretrained, which a short run may leave as they are."""
        return []

    def place(self, device: torch.device) -> Self:
        """Move to `device`, channels last: the layout that convolutions run fastest in."""
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """RGB uint8 `[N, H, W, 3]` to boxes `[N, cells, 4]` and scores `[N, cells, classes]`."""
        prediction = self.predict(images.float().permute(0, 3, 1, 2))  # TensorRT wants the cast first
        return prediction.boxes, prediction.logits.sigmoid()
