"""YOLO11's head, and YOLOFLY's DWcDetect."""

import math

import torch
from torch import Tensor, nn

from skyspeck.nn.layers import Conv
from skyspeck.nn.network import Level, Prediction, cell_centres, cells_last
from skyspeck.nn.yolo.blocks import Separable

BINS = 16  # each side's distance is a distribution over 0 to 15 strides
BOX_WIDTH = 64
PRIOR_OBJECTS = 20  # how many objects an untrained level expects in a 640-pixel frame
PRIOR_BIN_SLOPE = -0.5  # untrained sides lie 1.5 strides away; flat bins would put them at 7.5


class LevelHead(nn.Module):
    """The box branch and the class branch of one level."""

    def __init__(self, channels: int, finest: int, classes: int, stride: int, dwcdetect: bool) -> None:
        """`finest` is the width of the finest level, which sets the branches' widths at every level."""
        super().__init__()
        box_width, class_width = min(finest, BOX_WIDTH), max(finest, min(classes, 100))
        first = Separable(channels, box_width) if dwcdetect else Conv(channels, box_width, 3)
        self.box_branch = nn.Sequential(first, Conv(box_width, box_width, 3))
        self.regress = nn.Conv2d(box_width, 4 * BINS, 1)
        self.regress.bias = nn.Parameter(PRIOR_BIN_SLOPE * torch.arange(BINS).repeat(4))
        self.class_branch = nn.Sequential(
            Separable(channels, class_width), Separable(class_width, class_width)
        )
        self.classify = nn.Conv2d(class_width, classes, 1)
        prior = PRIOR_OBJECTS / classes / (640 / stride) ** 2
        self.classify.bias = nn.Parameter(torch.full((classes,), math.log(prior)))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Float32 class logits `[N, cells, classes]` and distance logits `[N, cells, 4, bins]`."""
        bins = cells_last(self.regress(self.box_branch(features))).unflatten(2, (4, BINS))
        return cells_last(self.classify(self.class_branch(features))), bins


class Head(nn.Module):
    """From the neck's maps, finest first, to logits and boxes. `widths` maps each stride to its channels."""

    def __init__(self, widths: dict[int, int], classes: int, dwcdetect: bool) -> None:
        super().__init__()
        self.kind = "DWcDetect" if dwcdetect else "Detect"
        self.strides = sorted(widths)
        finest = widths[self.strides[0]]
        self.levels = nn.ModuleList(
            LevelHead(widths[stride], finest, classes, stride, dwcdetect) for stride in self.strides
        )
        # Never trained, but a parameter: published counts include these 16.
        self.bin_distances = nn.Parameter(torch.arange(float(BINS)), requires_grad=False)

    def forward(self, maps: list[Tensor]) -> Prediction:
        levels = tuple(
            Level(stride, *part.shape[2:]) for stride, part in zip(self.strides, maps, strict=True)
        )
        logits, bins = zip(*(head(part) for head, part in zip(self.levels, maps, strict=True)), strict=True)
        boxes = [self.decode(*pair) for pair in zip(bins, levels, strict=True)]
        return Prediction(torch.cat(logits, dim=1), torch.cat(boxes, dim=1), levels, torch.cat(bins, dim=1))

    def decode(self, bins: Tensor, level: Level) -> Tensor:
        """Pixel xyxy from each side's expected distance."""
        # Not a matrix product: autocast would round that to bfloat16, and OpenVINO fails to compile it.
        distances = (bins.softmax(dim=-1) * self.bin_distances).sum(dim=-1) * level.stride
        centres = cell_centres(level, bins.device)
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], dim=-1)
