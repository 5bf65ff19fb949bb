"""Taking filters out of a pretrained stem while keeping what the next layer computes.

The stem runs at half resolution, where each channel is dear, and half of its filters nearly repeat others.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


@torch.no_grad()
def narrow_stem(stem: nn.Sequential, following: nn.Sequential, width: int) -> None:
    """Leave `width` filters in `stem`. Both blocks are a 3x3 convolution and a BatchNorm, in eval mode.

    Channels go one at a time, the most predictable first, and the next convolution is refitted by least
    squares (Optimal Brain Surgeon) to give the same output from those that remain.
    """
    layers: list[Any] = [*stem, *following]
    conv, norm, next_conv, next_norm = layers
    patches = functional.unfold(stem(_collage()), 3, stride=2).transpose(0, 1).flatten(1).double()
    covariance = patches.cov() + 1e-4 * torch.eye(len(patches))
    weight = next_conv.weight.flatten(1).double()  # [outputs, channels * 9]
    mean_before = weight @ patches.mean(1)
    gain = (next_norm.weight / next_norm.running_var.sqrt())[:, None]
    taps = torch.arange(len(patches)).view(-1, 9)  # the columns of each remaining channel
    while len(taps) > width:
        columns = taps.flatten()
        inverse = covariance[columns][:, columns].inverse().view(len(taps), 9, -1)
        own = inverse.unflatten(2, (-1, 9)).diagonal(dim1=0, dim2=2).permute(2, 0, 1)  # [channels, 9, 9]
        by_channel = weight[:, taps].transpose(0, 1)  # [channels, outputs, 9]
        shifts = by_channel @ own.inverse()
        gone = int((shifts * by_channel * gain**2).sum((1, 2)).argmin())
        weight[:, columns] -= shifts[gone] @ inverse[gone]
        taps = torch.cat([taps[:gone], taps[gone + 1 :]])

    kept = taps[:, 0] // 9
    next_norm.running_mean += weight @ patches.mean(1) - mean_before
    next_conv.weight = nn.Parameter(weight.view_as(next_conv.weight).float())
    keep_channels(conv, norm, next_conv, kept)


def keep_channels(conv: nn.Conv2d, norm: nn.BatchNorm2d, next_conv: nn.Conv2d, kept: Tensor) -> None:
    """Drop the other channels between two convolutions."""
    for tensor in (conv.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var):
        if tensor is not None:
            tensor.data = tensor.data[kept]
    next_conv.weight.data = next_conv.weight.data[:, kept]
    conv.out_channels = norm.num_features = next_conv.in_channels = len(kept)


def _collage() -> Tensor:
    """Normalised images with the statistics of photos: overlapping patches of every size, mostly greyish."""
    generator = torch.Generator().manual_seed(0)
    images = torch.zeros(8, 3, 128, 128)
    for cells in (3, 7, 13, 29, 53, 100):
        grey, tint, cover = (torch.randn(8, depth, cells, cells, generator=generator) for depth in (1, 3, 1))
        coarseness = 3 / cells
        patches = (0.8 * grey + 0.3 * coarseness**0.3 * tint) * ((cover > 0.5) | (coarseness == 1))
        images += functional.avg_pool2d(functional.interpolate(patches, size=256), 4, 2, 1) * coarseness**0.5
    return images
