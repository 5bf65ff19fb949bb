"""Gradients of wide depthwise convolutions, through the kernels that oneDNN has tuned for x86.

It finds the weight gradient quickly only for filters three wide, and a strided layer's input gradient only in
float32. Its general code for the rest takes 10 to 70 times as long.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

STRIP = 3  # columns of a filter

Pair = tuple[int, int]


class WideDepthwise(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, features: Tensor, weight: Tensor, bias: Tensor | None, stride: Pair, padding: Pair
    ) -> Tensor:
        output = torch.conv2d(features, weight, bias, stride, padding, 1, len(weight))
        context.save_for_backward(features.to(output.dtype), weight)
        context.geometry = stride, padding
        return output

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (features, weight), (stride, padding) = context.saved_tensors, context.geometry
        kind = gradient.dtype if stride == (1, 1) else weight.dtype
        unread = torch.empty_like(features, dtype=kind)
        by_features = torch_gradient(0, gradient.to(kind), unread, weight.to(kind), stride, padding)
        by_bias = gradient.sum((0, 2, 3), dtype=weight.dtype) if context.needs_input_grad[2] else None
        return by_features, _by_weight(gradient, features, weight, stride, padding), by_bias, None, None


def _by_weight(gradient: Tensor, features: Tensor, weight: Tensor, stride: Pair, padding: Pair) -> Tensor:
    """Each strip of the filter is a narrow filter that sees the features shifted."""
    columns, slopes = weight.shape[3], torch.empty_like(weight)
    strip = torch.empty_like(weight[..., :STRIP], dtype=gradient.dtype)
    for first in [*range(0, columns - STRIP, STRIP), columns - STRIP]:
        shifted = functional.pad(features, (padding[1] - first, padding[1] - (columns - first - STRIP)))
        slopes[..., first : first + STRIP] = torch_gradient(
            1, gradient, shifted, strip, stride, (padding[0], 0)
        )
    return slopes


def torch_gradient(
    argument: int, gradient: Tensor, features: Tensor, weight: Tensor, stride: Pair, padding: Pair
) -> Tensor:
    """torch's own gradient of a convolution, by the features (0) or by the weight (1)."""
    groups = features.shape[1] // weight.shape[1]
    wanted = [place == argument for place in range(3)]
    return torch.ops.aten.convolution_backward(
        gradient, features, weight, None, stride, padding, (1, 1), False, (0, 0), groups, wanted
    )[argument]
