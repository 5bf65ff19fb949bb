"""The Detector's options, checked, from the forms in which users give them."""

from skyspeck.core.errors import SkyspeckError

SCALES = (0.001, 16)


def chosen_scale(scale: float | str) -> float | None:
    """The factor, or None where it is left to the search."""
    if scale in ("auto", "thorough"):
        return None
    try:
        if SCALES[0] <= float(scale) <= SCALES[1]:
            return float(scale)
    except ValueError, TypeError:
        pass
    raise SkyspeckError(f"--scale is auto, thorough or a number from {SCALES[0]} to {SCALES[1]}, not {scale}")


def chosen_conf(conf: float | None, default: float) -> float:
    if conf is not None and not 0 <= conf <= 1:
        raise SkyspeckError(f"--conf is a number from 0 to 1, not {conf}")
    return default if conf is None else conf
