"""Layers worked out in NumPy, to hold the networks' modules to their equations. Maps are `[C, H, W]`."""

import numpy as np
import torch
from scipy.signal import correlate2d
from scipy.special import expit
from torch import nn


def scrambled(module):
    """`module` in float64 and for inference, with nothing left at a neutral starting value."""
    torch.manual_seed(0)
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.normal_(layer.weight, std=layer.weight[0].numel() ** -0.5)
        elif isinstance(layer, nn.BatchNorm2d):
            for tensor in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
                nn.init.uniform_(tensor, 0.5, 1.5)
    return module.double().eval().requires_grad_(False)


def random_map(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def run(module, *maps):
    return module(*(torch.tensor(part[None]) for part in maps))[0].numpy()


def convolve(layer, x):
    """A full or depthwise nn.Conv2d at stride 1."""
    filters = layer.weight.numpy()
    if filters.shape[2:] == (1, 1):
        y = np.einsum("oc,chw->ohw", filters[:, :, 0, 0], x)
    elif layer.groups > 1:
        y = np.array(
            [correlate2d(plane, kernel[0], "same") for plane, kernel in zip(x, filters, strict=True)]
        )
    else:
        y = np.array(
            [sum(map(correlate2d, x, kernels, ["same"] * len(x), strict=True)) for kernels in filters]
        )
    return y if layer.bias is None else y + layer.bias.numpy()[:, None, None]


def conv(block, x, silu=True):
    """Convolution, BatchNorm, SiLU."""
    layer, norm, _ = block
    mean, variance, gain, bias = (
        tensor.numpy()[:, None, None]
        for tensor in (norm.running_mean, norm.running_var, norm.weight, norm.bias)
    )
    y = (convolve(layer, x) - mean) / np.sqrt(variance + norm.eps) * gain + bias
    return y * expit(y) if silu else y
