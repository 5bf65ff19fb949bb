"""YOLOFLY's C4f and MPSA. DWcDetect is an option of the head, and ACIoU one of the loss."""

import torch
from torch import Tensor, nn

from skyspeck.nn.layers import Conv
from skyspeck.nn.yolo.blocks import HeavyUnit, Join, Residual
from skyspeck.nn.yolo.psa import PsaBlock


def crossed_pair(channels: int) -> Residual:
    """A spatially separable bottleneck: 3x1 to half the width, then 1x3."""
    return Residual(Conv(channels, channels // 2, (3, 1)), Conv(channels // 2, channels, (1, 3)))


class C4fUnit(HeavyUnit):
    """The unit that makes a C3k2 a C4f."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, crossed_pair)


class Mpsa(nn.Module):
    """Two chained PSA blocks on half of the channels; the bypass and both outputs are weighted and joined."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.split = Conv(channels, channels)
        self.first = PsaBlock(half)
        self.second = PsaBlock(half)
        self.fusion = nn.Parameter(torch.zeros(3))  # logits of the three shares
        self.join = Join(3 * half, channels)

    def forward(self, features: Tensor) -> Tensor:
        bypass, attended = self.split(features).chunk(2, dim=1)
        once = self.first(attended)
        weights = 3 * self.fusion.softmax(dim=0)  # they average 1, so that equal shares are a plain join
        return self.join(weights[0] * bypass, weights[1] * once, weights[2] * self.second(once))
