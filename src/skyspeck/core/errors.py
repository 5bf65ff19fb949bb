"""The error for mistakes that a user can mend."""

import importlib.util

from skyspeck.core.urls import redacted

_EXTRA_MODULES = {
    "train": ("torch", "timm", "safetensors", "onnx"),
    "video": ("av",),
    "geo": ("rasterio",),
    "openvino": ("openvino",),
    "ncnn": ("ncnn", "pnnx"),
    "ray": ("ray",),
}


class SkyspeckError(Exception):
    """A bad call or bad input. The message is one line that names the cause, and holds no URL's secrets."""

    def __init__(self, message: str) -> None:
        super().__init__(redacted(message))


def has_extra(extra: str) -> bool:
    return all(importlib.util.find_spec(module) for module in _EXTRA_MODULES[extra])


def require_extra(extra: str, purpose: str) -> None:
    """Stop with an install hint unless the optional dependencies of `extra` are present."""
    if not has_extra(extra):
        raise SkyspeckError(
            f"{purpose} needs the {extra} extra: install skyspeck again with it, "
            f"as in pip install '.[{extra}]'"
        )
