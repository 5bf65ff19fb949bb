"""Losses between a predicted box and its label."""

import math

import torch
from torch import Tensor

from skyspeck.core.boxes import area, centres, iou, sizes

EPSILON = 1e-7


def ciou(predicted: Tensor, label: Tensor) -> Tensor:
    """Complete IoU: IoU, less the distance between the centres and the difference in shape."""
    overlap = iou(predicted, label)
    hull = predicted[..., 2:].maximum(label[..., 2:]) - predicted[..., :2].minimum(label[..., :2])
    distance = (centres(predicted) - centres(label)).square().sum(-1) / (hull.square().sum(-1) + EPSILON)
    shape = 4 / math.pi**2 * (_slant(predicted) - _slant(label)).square()
    weight = (shape / (1 - overlap + shape + EPSILON)).detach()
    return overlap - distance - weight * shape


def aciou_loss(predicted: Tensor, label: Tensor, area_weight: float) -> Tensor:
    """YOLOFLY's area-constrained loss, `1 - CIoU + weight * |A - B| / max(A, B)`. Weight 0 is CIoU's loss."""
    loss = 1 - ciou(predicted, label)
    if area_weight:
        a, b = area(predicted), area(label)
        loss = loss + area_weight * (a - b).abs() / a.maximum(b).clip(min=EPSILON)
    return loss


def _slant(boxes: Tensor) -> Tensor:
    width, height = sizes(boxes).unbind(-1)
    return torch.atan(width / (height + EPSILON))
