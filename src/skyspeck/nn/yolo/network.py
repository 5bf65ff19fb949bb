"""YOLO11's wiring, and where each switch changes it. benchmarks/wirings.py is the search that chose how."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from skyspeck.nn.layers import Conv
from skyspeck.nn.network import Network, Prediction
from skyspeck.nn.yolo.blocks import C3k2, HeavyUnit, Join, Residual, Sppf, light_layers
from skyspeck.nn.yolo.head import Head, LevelHead
from skyspeck.nn.yolo.msf import Difm, DySample, Ilff, UnshuffleDown
from skyspeck.nn.yolo.psa import C2psa
from skyspeck.nn.yolo.spec import YoloSpec
from skyspeck.nn.yolo.yolofly import C4fUnit, Mpsa

# By stride: channels after the downsampling, of each half in the C3k2, and after it; in units of spec.width.
BACKBONE = {4: (2, 1, 4), 8: (4, 2, 8), 16: (8, 4, 8), 32: (16, 8, 16)}


def c3k2(spec: YoloSpec, channels_in: int, half: int, channels_out: int, heavy: bool) -> C3k2:
    """A C3k2, C4f or C3k2_DIFM. DIFM takes the place of a light block's residual sum and of its join."""
    difm = spec.difm and not heavy
    unit: nn.Module
    if spec.c4f:
        unit = C4fUnit(half)
    elif heavy:
        unit = HeavyUnit(half)
    else:
        unit = (nn.Sequential if difm else Residual)(*light_layers(half))
    join = Difm(3 * half, 2 * half, channels_out) if difm else Join(3 * half, channels_out)
    return C3k2(channels_in, half, unit, join, ("C4f" if spec.c4f else "C3k2") + "_DIFM" * difm)


def downsampler(spec: YoloSpec, channels_in: int, channels_out: int, stride: int) -> nn.Module:
    """The backbone's layer that reaches `stride`."""
    if spec.unshuffle and stride < 32:
        return UnshuffleDown(channels_in, channels_out)
    return Conv(channels_in, channels_out, 3, stride=2)


def upsampler(spec: YoloSpec, channels: int) -> nn.Module:
    return DySample(channels, spec.gated_offsets) if spec.dysample else nn.Upsample(scale_factor=2)


class Yolo(Network):
    """Backbone, a neck that goes from coarse to fine and back, and a head.

    Layers are named after the stride of their output. The levels are at strides 8, 16 and 32; ILFF adds 4.
    """

    def __init__(self, spec: YoloSpec, classes: int) -> None:
        super().__init__()
        self.spec = spec
        self.strides = (4, 8, 16, 32) if spec.ilff else (8, 16, 32)
        self.backbone = nn.ModuleDict()
        self.ilff = nn.ModuleDict()
        self.neck = nn.ModuleDict()
        widths = self._build_backbone()  # by stride, the channels of the latest map; each part updates it
        self._build_ilff(widths)
        self._build_neck(widths)
        self.head = Head({stride: widths[stride] for stride in self.strides}, classes, spec.dwcdetect)

    def _build_backbone(self) -> dict[int, int]:
        spec, layers = self.spec, self.backbone
        widths = {2: spec.width}
        layers["down_2"] = downsampler(spec, 3, spec.width, 2)
        for stride, multiples in BACKBONE.items():
            entering, half, widths[stride] = (spec.width * multiple for multiple in multiples)
            layers[f"down_{stride}"] = downsampler(spec, widths[stride // 2], entering, stride)
            layers[f"block_{stride}"] = c3k2(spec, entering, half, widths[stride], heavy=stride >= 16)
        layers["pool_32"] = Sppf(widths[32])
        layers["attend_32"] = (Mpsa if spec.mpsa else C2psa)(widths[32])
        return widths

    def _build_ilff(self, widths: dict[int, int]) -> None:
        for fine, coarse in pairwise(self.strides if self.spec.ilff else ()):
            self.ilff[f"fuse_{fine}"] = Ilff(
                widths[coarse], widths[fine], upsampler(self.spec, widths[coarse])
            )
            widths[fine] = widths[coarse]

    def _build_neck(self, widths: dict[int, int]) -> None:
        spec, layers = self.spec, self.neck

        def merge(stride: int, other: int) -> C3k2:
            joined, widths[stride] = widths[stride] + widths[other], spec.width * stride // 2
            return c3k2(spec, joined, widths[stride] // 2, widths[stride], heavy=stride == 32)

        for coarse, fine in pairwise(reversed(self.strides)):
            layers[f"up_{fine}"] = upsampler(spec, widths[coarse])
            layers[f"from_coarse_{fine}"] = merge(fine, coarse)
        for fine, coarse in pairwise(self.strides):
            layers[f"down_{coarse}"] = Conv(widths[fine], widths[fine], 3, stride=2)
            layers[f"from_fine_{coarse}"] = merge(coarse, fine)

    def classifiers(self) -> list[nn.Conv2d]:
        return [level.classify for level in self.head.modules() if isinstance(level, LevelHead)]

    def predict(self, pixels: Tensor) -> Prediction:
        backbone, neck = self.backbone, self.neck
        features, maps = backbone["down_2"](pixels / 255), {}
        for stride in BACKBONE:
            features = backbone[f"block_{stride}"](backbone[f"down_{stride}"](features))
            if stride in self.strides:
                maps[stride] = features
        maps[32] = backbone["attend_32"](backbone["pool_32"](features))
        # Finest first, so that each fusion reads the backbone's own coarser map.
        for fuse, fine in zip(self.ilff.values(), self.strides, strict=False):
            maps[fine] = fuse(maps[2 * fine], maps[fine])
        for coarse, fine in pairwise(reversed(self.strides)):
            joined = torch.cat([neck[f"up_{fine}"](maps[coarse]), maps[fine]], dim=1)
            maps[fine] = neck[f"from_coarse_{fine}"](joined)
        for fine, coarse in pairwise(self.strides):
            joined = torch.cat([neck[f"down_{coarse}"](maps[fine]), maps[coarse]], dim=1)
            maps[coarse] = neck[f"from_fine_{coarse}"](joined)
        return self.head([maps[stride] for stride in self.strides])
