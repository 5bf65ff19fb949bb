"""The error for mistakes that a user can mend."""

import importlib.util

_EXTRA_MODULES = {
    "train": ("torch", "timm", "safetensors", "onnx"),
    "video": ("av",),
    "geo": ("rasterio",),
    "openvino": ("openvino",),
    "ncnn": ("ncnn", "pnnx"),
    "ray": ("ray",),
}


class SkyspeckError(Exception):
    """A bad call or bad input. The message is one line that names the cause."""


def require_extra(extra: str, purpose: str) -> None:
    """Stop with an install hint unless the optional dependencies of `extra` are present."""
    if not all(importlib.util.find_spec(module) for module in _EXTRA_MODULES[extra]):
        raise SkyspeckError(
            f"{purpose} needs the {extra} extra: pip install '.[{extra}]' in skyspeck's folder"
        )
