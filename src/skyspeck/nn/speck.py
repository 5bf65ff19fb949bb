"""speck: an ImageNet trunk cut after stride 16, and a neck that is cheap for each pixel."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyspeck.nn.layers import Conv
from skyspeck.nn.narrowing import keep_channels, narrow_stem
from skyspeck.nn.network import Level, Network, Prediction, cell_centres, cells_last

ReluConv = partial(Conv, activation=nn.ReLU)

PRIOR_SCORE = 0.005
LOG_SIZE_LIMIT = 4.0  # a box spans at most e^4 times its level's typical size


@dataclass(frozen=True)
class SpeckSpec:
    trunk: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    stages: tuple[int, int, int] = (1, 2, 3)  # timm's indices of the features at strides 4, 8 and 16
    width: int = 64  # channels at stride 8
    context_width: int = 96  # channels at strides 16 and 32
    head_depth: int = 1
    stem_width: int | None = None  # filters kept of a MobileNet's stem
    detail: bool = True  # whether stride 4 is summed into stride 8


class Head(nn.Module):
    """Class logits and boxes for one level: a centre offset and a log size from each cell."""

    def __init__(self, channels: int, classes: int, stride: int, depth: int, smallest: float = 0) -> None:
        super().__init__()
        self.stride, self.smallest = stride, smallest
        self.shared = nn.Sequential(*(ReluConv(channels, channels, 3) for _ in range(depth)))
        # Apart, so that INT8 gives logits and box terms each their own range.
        self.classify = nn.Conv2d(channels, classes, 1)
        self.regress = nn.Conv2d(channels, 4, 1)
        for layer, bias in ((self.classify, math.log(PRIOR_SCORE)), (self.regress, 0.0)):
            nn.init.normal_(layer.weight, std=0.01)
            layer.bias = nn.Parameter(torch.full((layer.out_channels,), bias))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Level]:
        features = self.shared(features)
        level = Level(self.stride, features.shape[2], features.shape[3], self.smallest)
        # Boxes are decoded as four long rows, which vectorises better than many rows of four.
        offset, log_size = self.regress(features).flatten(2).float().split(2, dim=1)
        centre = cell_centres(level, features.device).t() + offset * self.stride
        half = log_size.clamp(max=LOG_SIZE_LIMIT).exp() * (1.5 * self.stride)
        boxes = torch.cat([centre - half, centre + half], dim=1).transpose(1, 2)
        return cells_last(self.classify(features)), boxes, level


class Speck(Network):
    """Small objects are found at stride 8, with context from strides 16 and 32; large ones at stride 32."""

    def __init__(self, spec: SpeckSpec, classes: int, pretrained: bool = False) -> None:
        super().__init__()
        trunk = _trunk(spec, pretrained)
        self.trunk, self.stages = trunk, spec.stages
        trunk.prune_intermediate_layers(spec.stages, prune_norm=True, prune_head=True)
        if spec.stem_width:
            _narrow(trunk, spec.stem_width, pretrained)
        at_4, at_8, at_16 = (trunk.feature_info[stage]["num_chs"] for stage in spec.stages)
        width, wide = spec.width, spec.context_width
        self.context = nn.Sequential(ReluConv(at_16, wide, 3, stride=2), ReluConv(wide, wide, 3))
        self.from_32 = Conv(wide, width, activation=nn.Identity)
        self.from_16 = Conv(at_16, width, activation=nn.Identity)
        self.from_8 = Conv(at_8, width, activation=nn.Identity)
        self.from_4 = Conv(at_4, width, 3, stride=2, activation=nn.Identity) if spec.detail else None
        self.small = Head(width, classes, stride=8, depth=spec.head_depth)
        self.large = Head(wide, classes, stride=32, depth=1, smallest=80)

    def classifiers(self) -> list[nn.Conv2d]:
        return [self.small.classify, self.large.classify]

    def early_layers(self, count: int) -> list[nn.Module]:
        stem = [layer for name, layer in self.trunk.named_children() if name in ("stem", "conv_stem", "bn1")]
        stages = self.trunk.blocks if hasattr(self.trunk, "blocks") else self.trunk.stages
        return [*stem, *stages[: count - 1]] if count else []

    def predict(self, pixels: Tensor) -> Prediction:
        at_4, at_8, at_16 = self.trunk.forward_intermediates(
            (pixels - 114) / 58, indices=self.stages, stop_early=True, intermediates_only=True
        )
        at_32 = self.context(at_16)
        coarse = self.from_16(at_16) + functional.interpolate(self.from_32(at_32), scale_factor=2)
        fine = self.from_8(at_8) + functional.interpolate(coarse, scale_factor=2)
        if self.from_4:
            fine = fine + self.from_4(at_4)
        logits, boxes, levels = zip(self.small(fine.relu()), self.large(at_32), strict=True)
        return Prediction(torch.cat(logits, dim=1), torch.cat(boxes, dim=1), levels)


def _trunk(spec: SpeckSpec, pretrained: bool) -> Any:
    import timm  # it takes seconds to load, and the papers' models do without it
    from huggingface_hub import hf_hub_download

    # Left to itself, timm would fall back on a pickle when this download fails.
    source = {"file": hf_hub_download(f"timm/{spec.trunk}", "model.safetensors")} if pretrained else None
    return timm.create_model(spec.trunk, pretrained, pretrained_cfg_overlay=source)


def _narrow(trunk: Any, width: int, pretrained: bool) -> None:
    first = trunk.blocks[0][0]
    if pretrained:
        narrow_stem(
            nn.Sequential(trunk.conv_stem, trunk.bn1).eval(), nn.Sequential(first.conv, first.bn1), width
        )
        trunk.train()
    else:
        keep_channels(trunk.conv_stem, trunk.bn1, first.conv, torch.arange(width))
