"""Architectures by name."""

from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.network import Network
from skyspeck.nn.speck import Speck, SpeckSpec
from skyspeck.nn.yolo.network import Yolo
from skyspeck.nn.yolo.spec import YOLO_PRESETS, YoloSpec, parse_yolo

SPECKS = {
    "speck-n": SpeckSpec(stem_width=16, detail=False),
    "speck-s": SpeckSpec("convnext_tiny.fb_in22k", (0, 1, 2), width=128, context_width=192, head_depth=3),
}


def parse_architecture(name: str) -> SpeckSpec | YoloSpec:
    if name in SPECKS:
        return SPECKS[name]
    if name.partition("+")[0] not in YOLO_PRESETS:
        known = ", ".join([*SPECKS, *YOLO_PRESETS])
        raise SkyspeckError(f"{name!r} is no bundled model, file or architecture ({known})")
    return parse_yolo(name)


def build_network(name: str, classes: int, pretrained: bool = False) -> Network:
    """A new network. With `pretrained`, speck's trunk starts from ImageNet weights, downloaded once."""
    spec = parse_architecture(name)
    return Speck(spec, classes, pretrained) if isinstance(spec, SpeckSpec) else Yolo(spec, classes)
