"""MSF-YOLO's four modules: PixelUnshuffle downsampling, DySample, DIFM and ILFF."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyspeck.nn.layers import Conv
from skyspeck.nn.yolo.blocks import Join, Separable

OFFSET_GROUPS = 4  # channel groups that are sampled apart, as in DySample's own paper
ATTENTION_REDUCTION = 16  # as in CBAM, which defines the two kinds of attention


class Unshuffle(nn.Conv2d):
    """Unshuffling to `[f00, f01, f10, f11]`, where `fij = X[i::2, j::2]`, and a 1x1 over those 4C channels.

    The 1x1's weights for fij are tap (i, j) of a 2x2 at stride 2, so the sub-maps are read in place. That is
    the same function, faster than copying them out, and in a form that every compiler takes.
    """

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(channels_in, channels_out, 2, stride=2, bias=False)


class UnshuffleDown(nn.Sequential):
    """Halves the resolution and skips no cell: a 3x3 at stride 1, unshuffling, a 1x1 over the sub-maps."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(
            Conv(channels_in, channels_out, 3),
            Unshuffle(channels_out, channels_out),
            nn.BatchNorm2d(channels_out),
            nn.SiLU(),
        )


class DySample(nn.Module):
    """Doubles the resolution by sampling at `S = G + O`: the bilinear grid plus offsets that it predicts."""

    def __init__(self, channels: int, gated: bool = False) -> None:
        super().__init__()
        terms = OFFSET_GROUPS * 2 * 4  # x and y for each of the four cells that a cell becomes
        self.offset = nn.Conv2d(channels, terms, 1)
        self.gate = nn.Conv2d(channels, terms, 1, bias=False) if gated else None
        for parameter in self.parameters():  # it starts as bilinear upsampling, all but exactly
            nn.init.normal_(parameter, std=0.001)

    def offsets(self, features: Tensor) -> Tensor:
        """`O` in cells of the input, `[N * groups, 2, 2H, 2W]`, x first. Float32, as positions must be."""
        reach = 0.25 if self.gate is None else 0.5 * self.gate(features).sigmoid()
        offsets = functional.pixel_shuffle((reach * self.offset(features)).float(), 2)
        return offsets.unflatten(1, (OFFSET_GROUPS, 2)).flatten(0, 1)

    def forward(self, features: Tensor) -> Tensor:
        _, channels, height, width = features.shape
        offsets = self.offsets(features)
        # The centres of the finer cells are each input cell's centre plus G, which is -1/4 or +1/4.
        xs, ys = (
            (torch.arange(2 * side, device=features.device, dtype=torch.float32) + 0.5) / 2
            for side in (width, height)
        )
        points = torch.stack([(xs + offsets[:, 0]) / width, (ys[:, None] + offsets[:, 1]) / height], dim=-1)
        groups = features.reshape(-1, channels // OFFSET_GROUPS, height, width).float()
        sampled = functional.grid_sample(groups, 2 * points - 1, padding_mode="border", align_corners=False)
        sampled = sampled.reshape(-1, channels, 2 * height, 2 * width)
        return sampled.to(features.dtype, memory_format=torch.channels_last)


class ChannelAttention(nn.Module):
    """CAM: weighs each channel by one small network, applied to the map's mean and to its maximum."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // ATTENTION_REDUCTION, 4)
        self.weigh = nn.Sequential(
            nn.Conv2d(channels, hidden, 1, bias=False), nn.ReLU(), nn.Conv2d(hidden, channels, 1, bias=False)
        )

    def forward(self, features: Tensor) -> Tensor:
        mean, peak = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        return features * (self.weigh(mean) + self.weigh(peak)).sigmoid()


class SpatialAttention(nn.Module):
    """SAM: weighs each cell by a 7x7 over the channels' mean and maximum."""

    def __init__(self) -> None:
        super().__init__()
        self.weigh = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        summary = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], dim=1)
        return features * self.weigh(summary).sigmoid()


class Difm(nn.Module):
    """Dual Input Feature Merge. `channels_in` counts both inputs."""

    def __init__(self, channels_in: int, reduced: int, channels_out: int) -> None:
        super().__init__()
        self.reduce = Join(channels_in, reduced)
        self.scales = nn.ModuleList(Separable(reduced, reduced, kernel) for kernel in (3, 5, 7))
        self.channel = ChannelAttention(reduced)
        self.spatial = SpatialAttention()
        self.output = Conv(reduced, channels_out)

    def forward(self, *inputs: Tensor) -> Tensor:
        reduced = self.reduce(*inputs)
        small, medium, large = (scale(reduced) for scale in self.scales)
        return self.output(self.channel(reduced) + self.spatial(small + medium + large))


class Ilff(nn.Module):
    """Inter Layer Feature Fusion of two neighbouring backbone maps: the finer's size, the coarser's width."""

    def __init__(self, coarse: int, fine: int, upsample: nn.Module) -> None:
        super().__init__()
        self.upsample = upsample
        self.channel = ChannelAttention(coarse + fine)
        self.spatial = SpatialAttention()
        self.output = Conv(coarse + fine, coarse)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        merged = torch.cat([self.upsample(coarse), fine], dim=1)
        return self.output(self.channel(merged) + self.spatial(merged))
