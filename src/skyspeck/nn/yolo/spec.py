"""Model names such as `yolo11n+dysample+ilff`, and the switches that they stand for."""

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

    @property
    def paper(self) -> str:
        """Whose recipe trains it by default: YOLOFLY's if it has that paper's switches alone."""
        msf, yolofly = (
            any(getattr(self, name) for name in names) for names in (MSF_SWITCHES, YOLOFLY_SWITCHES)
        )
        return "yolofly" if yolofly and not msf else "msf-yolo"


YOLO_PRESETS = {
    "yolo11n": YoloSpec(),
    "yolo11s": YoloSpec(width=32),
    "msf-yolo": YoloSpec(unshuffle=True, dysample=True, difm=True, ilff=True),
    "yolofly": YoloSpec(c4f=True, dwcdetect=True, mpsa=True, aciou=True),
}


def parse_yolo(name: str) -> YoloSpec:
    """A preset, then any switches after plus signs."""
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
    known = ", ".join((*MSF_SWITCHES, *YOLOFLY_SWITCHES, "dysample=gated"))
    raise SkyspeckError(f"{switch!r} is not a switch: choose from {known}")
