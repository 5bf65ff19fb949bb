"""The convolutional blocks of YOLO11."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyspeck.nn.layers import Conv


class Residual(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class Separable(nn.Sequential):
    """A depthwise convolution, then a 1x1: `k * k * M + M * N` weights in place of `k * k * M * N`."""

    def __init__(self, channels_in: int, channels_out: int, kernel: int = 3) -> None:
        super().__init__(
            Conv(channels_in, channels_in, kernel, groups=channels_in), Conv(channels_in, channels_out)
        )


class Join(nn.Module):
    """Concatenates maps and mixes them with a 1x1."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__()
        self.mix = Conv(channels_in, channels_out)

    def forward(self, *maps: Tensor) -> Tensor:
        return self.mix(torch.cat(maps, dim=1))


def light_layers(channels: int) -> tuple[Conv, Conv]:
    """The light unit without its residual sum: two 3x3 through half the width."""
    return Conv(channels, channels // 2, 3), Conv(channels // 2, channels, 3)


def square_pair(channels: int) -> Residual:
    return Residual(Conv(channels, channels, 3), Conv(channels, channels, 3))


class HeavyUnit(nn.Module):
    """Two branches of half the width, one of them through two residual pairs of convolutions."""

    def __init__(self, channels: int, pair: Callable[[int], nn.Module] = square_pair) -> None:
        super().__init__()
        half = channels // 2
        self.deep = nn.Sequential(Conv(channels, half), pair(half), pair(half))
        self.bypass = Conv(channels, half)
        self.join = Join(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.join(self.deep(features), self.bypass(features))


class C3k2(nn.Module):
    """1x1 to two halves, a unit on the second, and a join of both halves with the unit's output."""

    def __init__(self, channels_in: int, half: int, unit: nn.Module, join: nn.Module, kind: str) -> None:
        super().__init__()
        self.kind = kind  # what the papers call it, with this unit and this join
        self.split = Conv(channels_in, 2 * half)
        self.unit = unit
        self.join = join

    def forward(self, features: Tensor) -> Tensor:
        first, second = self.split(features).chunk(2, dim=1)
        return self.join(first, second, self.unit(second))


class Sppf(nn.Module):
    """Joins a map with its maxima over 5, 9 and 13 cells."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = Conv(channels, channels // 2)
        self.join = Join(2 * channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.narrow(features)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, stride=1, padding=2))
        return self.join(*pooled)
