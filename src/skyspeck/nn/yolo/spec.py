"""Model names such as `yolo11n+dysample+ilff`, and the switches that they stand for."""

import math
from dataclasses import dataclass, replace
from typing import Any

from skyspeck.core.errors import SkyspeckError

MSF_SWITCHES = ("unshuffle", "dysample", "difm", "ilff")
YOLOFLY_SWITCHES = ("c4f", "dwcdetect", "mpsa", "aciou")


@dataclass(frozen=True)
class YoloSpec:
    width: int = 16  # channels of the first layer; every other width is a multiple of it
    unshuffle: bool = False
    dysample: bool = False
    difm: bool = False
    ilff: bool = False
    c4f: bool = False
    dwcdetect: bool = False
    mpsa: bool = False
    aciou: bool = False
    gated_offsets: bool = False  # DySample's second offset form
    aciou_weight: float = 0.5  # lambda of the area term; the paper gives no value


YOLO_PRESETS = {
    "yolo11n": YoloSpec(),
    "yolo11s": YoloSpec(width=32),
    "msf-yolo": YoloSpec(unshuffle=True, dysample=True, difm=True, ilff=True),
    "yolofly": YoloSpec(c4f=True, dwcdetect=True, mpsa=True, aciou=True),
}


def parse_yolo(name: str) -> YoloSpec:
    """A preset, then any switches after plus signs. Two take a value: `dysample=gated`, `aciou=0.25`."""
    preset, *switches = name.split("+")
    if preset not in YOLO_PRESETS:
        raise SkyspeckError(f"{preset!r} is not one of {', '.join(YOLO_PRESETS)}")
    spec = YOLO_PRESETS[preset]
    for switch in switches:
        spec = replace(spec, **_settings(switch))
    return spec


def _settings(switch: str) -> dict[str, Any]:
    if switch in MSF_SWITCHES + YOLOFLY_SWITCHES:
        return {switch: True}
    if switch == "dysample=gated":
        return {"dysample": True, "gated_offsets": True}
    if switch.startswith("aciou="):
        return {"aciou": True, "aciou_weight": _weight(switch.removeprefix("aciou="))}
    known = ", ".join((*MSF_SWITCHES, *YOLOFLY_SWITCHES, "dysample=gated", "aciou=WEIGHT"))
    raise SkyspeckError(f"{switch!r} is not a switch: choose from {known}")


def _weight(text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise SkyspeckError(f"ACIoU's weight must be a number above 0, not {text!r}")
    return weight
