"""Colour augmentation: one affine map of RGB for each image, applied to a whole batch on its device."""

import cv2
import numpy as np
import torch
from torch import Tensor

# To brightness and two colour differences.
YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
MID_GREY = 114
ROW_PIXELS = 8  # tinted at once by a block-diagonal matrix: rows of three numbers are too short to vectorise


def random_tints(count: int, strength: float, any_hue: float, rng: np.random.Generator) -> np.ndarray:
    """`[count, 3, 4]` maps that vary hue, saturation, contrast, brightness and white balance.

    A share `any_hue` of them turn the hue by any angle.
    """
    hue, saturation, contrast, brightness, *balance = strength * rng.uniform(-1, 1, (7, count))
    hue = np.where(rng.random(count) < any_hue, rng.uniform(0, 2 * np.pi, count), 0.3 * hue)
    cos, sin = np.cos(hue) * 2**saturation, np.sin(hue) * 2**saturation
    one, zero = np.ones(count), np.zeros(count)
    in_yiq = np.array([[one, zero, zero], [zero, cos, -sin], [zero, sin, cos]]).transpose(2, 0, 1)
    contrast = 1.4 ** contrast[:, None, None]
    gain = (1.5**brightness * 1.06 ** np.array(balance)).T[:, :, None]
    offset = np.broadcast_to(MID_GREY * (1 - contrast), (count, 3, 1))
    tints = gain * np.concatenate([contrast * (np.linalg.inv(YIQ) @ in_yiq @ YIQ), offset], axis=2)
    return tints.astype(np.float32)


def tinted(pixels: Tensor, tints: Tensor, kind: torch.dtype) -> Tensor:
    """uint8 `[B, H, W, 3]` to `[B, 3, H, W]` of type `kind`, laid out channels last."""
    result = _as_bytes(pixels, tints).to(kind) if pixels.is_cpu else _as_floats(pixels, tints.to(kind))
    return result.permute(0, 3, 1, 2)


def _as_bytes(pixels: Tensor, tints: Tensor) -> Tensor:
    """On a CPU this is five times as fast."""
    result = torch.empty_like(pixels)
    for image, tint, target in zip(pixels.numpy(), tints.numpy(), result.numpy(), strict=True):
        cv2.transform(image, tint, target)
    return result


def _as_floats(pixels: Tensor, tints: Tensor) -> Tensor:
    blocks = torch.kron(
        torch.eye(ROW_PIXELS, dtype=tints.dtype, device=tints.device), tints[:, :, :3].mT.contiguous()
    )
    offsets = tints[:, None, :, 3].repeat(1, 1, ROW_PIXELS)
    rows = torch.baddbmm(offsets, pixels.view(len(pixels), -1, 3 * ROW_PIXELS).to(tints.dtype), blocks)
    return rows.clamp_(0, 255).view(pixels.shape)
