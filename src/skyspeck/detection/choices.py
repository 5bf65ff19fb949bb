"""The Detector's options, checked, from the forms in which users give them."""

from collections.abc import Iterable

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import class_positions

SCALES = (0.001, 16)


def chosen_scale(scale: float | str) -> float | None:
    """The factor, or None for "auto"."""
    if scale == "auto":
        return None
    try:
        if SCALES[0] <= float(scale) <= SCALES[1]:
            return float(scale)
    except (ValueError, TypeError):
        pass
    raise SkyspeckError(f"--scale is auto or a number from {SCALES[0]} to {SCALES[1]}, not {scale}")


def chosen_conf(conf: float | None, default: float) -> float:
    if conf is not None and not 0 <= conf <= 1:
        raise SkyspeckError(f"--conf is a number from 0 to 1, not {conf}")
    return default if conf is None else conf


def chosen_classes(wanted: str | Iterable[str] | None, classes: tuple[str, ...]) -> np.ndarray:
    """The positions among `classes` of a list of names, or of "A,B". None stands for all."""
    if wanted is None:
        return np.arange(len(classes))
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in classes else wanted.split(",")
    names = [name.strip() for name in wanted if name.strip()] or [""]
    positions = class_positions(names, classes)
    if unknown := [repr(name) for name, position in zip(names, positions, strict=True) if position < 0]:
        raise SkyspeckError(f"the model has no class {', '.join(unknown)}: it knows {', '.join(classes)}")
    return np.unique(positions)
