"""The rules in which the benchmarks' scorers differ."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from skyspeck.core.errors import SkyspeckError

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AT_50, AT_75 = 0, 5  # positions among the thresholds
USUAL_CAP = 500


@dataclass(frozen=True, eq=False)
class Protocol:
    name: str
    recall_points: np.ndarray | None  # where precision is read; None for the exact area under the curve
    cap: Literal["image", "image and class"] | None  # what the number of detections is limited for
    difficult: Literal["counted", "excused", "absorbing"]  # an absorbing label excuses, yet counts as missed
    masks_regions: bool = False  # boxes in ignored regions are removed beforehand, rather than excused
    weighs_classes: bool = False  # by the number of images that hold each
    inclusive_pixels: bool = False  # a box from 3 to 5 is 3 pixels wide
    second_choices: bool = True  # a detection whose best label is taken may take the next best
    must_exceed: bool = False  # an overlap exactly at the threshold is too little

    @property
    def thresholds(self) -> np.ndarray:
        return np.nextafter(IOU_THRESHOLDS, 1) if self.must_exceed else IOU_THRESHOLDS


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("visdrone", None, "image", "absorbing", masks_regions=True, weighs_classes=True),
        Protocol("coco", np.linspace(0, 1, 101), "image and class", "counted"),
        Protocol("voc", None, None, "excused", inclusive_pixels=True, second_choices=False),
        Protocol(
            "dota",
            np.arange(0, 1.1, 0.1),
            None,
            "excused",
            inclusive_pixels=True,
            second_choices=False,
            must_exceed=True,
        ),
    )
}
_OWN_PROTOCOLS = {"visdrone": "visdrone", "dota": "dota", "voc": "voc", "rsod": "voc", "hrsc2016": "voc"}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise SkyspeckError(f"there is no protocol {name!r}: choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]


def own_protocol(label_format: str) -> str:
    """The protocol under which scores on data of this format are published."""
    return _OWN_PROTOCOLS.get(label_format, "coco")
