"""The same gradients as torch's, computed faster on a CPU. The layers' outputs are torch's own."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from skyspeck.training.depthwise import STRIP, Pair, WideDepthwise, torch_gradient

PRODUCTS_ARE_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX2"  # with AVX-512, oneDNN is as fast
LEAST_FILTERS = 64  # with fewer, copying the patches out costs more than the matrix product saves
LEAST_FLOATS = 2**17  # of one image's map; oneDNN does well while that fits a core's cache
PATCH_FLOATS = 2**21  # copied out at once: they should still be in a cache when they are multiplied


def gradients_are_slow(device: torch.device) -> bool:
    """Whether torch has its x86 kernels here, the ones that those below are known to beat."""
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


class QuickGradients(TorchFunctionMode):
    """Layers that run inside it, channels last, take the gradients below where those are faster."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        return REPLACEMENTS.get(func, func)(*args, **(kwargs or {}))


def _convolved(features: Tensor, weight: Tensor, bias: Tensor | None, *geometry: Any) -> Tensor:
    stride, padding, dilation, groups = geometry
    if groups == len(weight) == features.shape[1] and dilation == (1, 1) and weight.shape[3] > STRIP:
        return WideDepthwise.apply(features, weight, bias, stride, padding)
    plain = bias is None and groups == 1 and dilation == (1, 1) and weight.shape[2:] != (1, 1)
    large = len(weight) >= LEAST_FILTERS and math.prod(features.shape[1:]) >= LEAST_FLOATS
    if plain and large and PRODUCTS_ARE_FASTER and not torch.is_autocast_enabled("cpu"):
        return _Convolution.apply(features, weight, stride, padding)
    return torch.conv2d(features, weight, bias, *geometry)


class _Convolution(torch.autograd.Function):
    """oneDNN finds a large layer's weight gradient at under half the speed of a matrix product."""

    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, stride: Pair, padding: Pair) -> Tensor:
        context.save_for_backward(features, weight)
        context.geometry = stride, padding
        return torch.conv2d(features, weight, None, stride, padding)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (features, weight), (stride, padding) = context.saved_tensors, context.geometry
        wanted = context.needs_input_grad[0]
        by_features = torch_gradient(0, gradient, features, weight, stride, padding) if wanted else None
        return by_features, _by_weight(features, gradient, weight.shape, stride, padding), None, None


def _by_weight(features: Tensor, gradient: Tensor, shape: torch.Size, stride: Pair, padding: Pair) -> Tensor:
    """The sum, over all cells, of a cell's gradient times the patch that it saw."""
    filters, channels, rows, columns = shape
    cells, patch = math.prod(gradient.shape[2:]), rows * columns * channels
    shares = math.gcd(cells, torch.get_num_threads())  # a product for each thread beats one for all
    sums = gradient.new_zeros(shares, filters, patch)
    images = max(1, PATCH_FLOATS // (cells * patch))
    for maps, slopes in zip(features.split(images), gradient.split(images), strict=True):
        padded = functional.pad(maps, (padding[1], padding[1], padding[0], padding[0]))
        # [N, C, H, W, rows, columns]
        patches = padded.unfold(2, rows, stride[0]).unfold(3, columns, stride[1])
        sums.baddbmm_(
            slopes.permute(0, 2, 3, 1).reshape(shares, -1, filters).mT,
            patches.permute(0, 2, 3, 4, 5, 1).reshape(shares, -1, patch),
        )
    return sums.sum(0).view(filters, rows, columns, channels).permute(0, 3, 1, 2)


def _upsampled(features: Tensor, **options: Any) -> Tensor:
    """Its gradient is cut from a concatenation's, and torch would copy such a cut to channels first."""
    output = functional.interpolate(features, **options)
    if output.requires_grad:
        output.register_hook(lambda gradient: gradient.contiguous(memory_format=torch.channels_last))
    return output


REPLACEMENTS: dict[Callable[..., Any], Callable[..., Tensor]] = {
    torch.conv2d: _convolved,
    functional.interpolate: _upsampled,
}
