"""Which numbers a training step computes in. Weights, moments and losses are always float32."""

import torch

from skyspeck.training.recipe import Recipe


def working_type(device: torch.device, recipe: Recipe) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:  # compiled, speck's depthwise layers would get oneDNN's slow bfloat16 gradients
        native = torch.cpu.get_capabilities().get("avx512_bf16", False) and not recipe.compile
    return torch.bfloat16 if native and recipe.bfloat16 else torch.float32
