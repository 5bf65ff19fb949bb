"""How a model is trained: every setting, and each model's defaults."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from skyspeck.core.card import View
from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.presets import parse_architecture
from skyspeck.nn.speck import SpeckSpec
from skyspeck.nn.yolo.spec import MSF_SWITCHES, YOLOFLY_SWITCHES, YoloSpec


@dataclass(frozen=True)
class Recipe:
    """The defaults are speck's on a CPU. docs/training.md explains each field."""

    # What the network is shown
    sees: Literal["windows", "frames"] = "windows"
    side: int = 192
    batch: int = 30
    zoom: float = 1.7
    near_objects: float = 0.85
    balance: float = 0.4
    turn: float = 0.0
    paste: float = 0.0
    copies: float = 0.5
    warp: float = 0.0
    mixup: float = 0.15
    blur: float = 0.0
    colour: float = 0.8
    mosaic: float = 0.0
    calm: float = 0.2
    # What it is asked for
    top_k: int = 10
    score_power: float = 0.5
    iou_power: float = 3.0
    smallest_box: float = 13.0
    class_weight: float = 1.25
    box_weight: float = 4.0
    bin_weight: float = 1.5
    area_weight: float = 0.0
    teacher_weight: float = 2.0
    focal: float = 1.0
    # How it moves
    optimiser: Literal["muon", "sgd", "adamw"] = "muon"
    rate: float = 0.008
    trunk_rate: float = 0.2
    momentum: float = 0.9
    decay: float = 0.1
    schedule: Literal["linear", "steps"] = "linear"
    warm_up: float = 0.02
    average: float = 0.05
    frozen: int = 2
    # How long
    epochs: float = 100.0
    patience: int = 0
    watch: Literal["ap", "loss"] = "ap"
    bfloat16: bool = True
    compile: bool = False
    seed: int = 0

    def changed(self, settings: Mapping[str, Any]) -> Recipe:
        """This recipe with some fields set from a user's values, which may be text."""
        kinds = {field.name: field.type for field in fields(self)}
        if unknown := sorted(set(settings) - set(kinds)):
            raise SkyspeckError(f"a recipe has no setting {unknown[0]!r}; it has {', '.join(kinds)}")
        recipe = replace(self, **{name: _parse(name, kinds[name], value) for name, value in settings.items()})
        if recipe.side % 32 or recipe.side < 64:
            raise SkyspeckError(f"side must be a multiple of 32, and 64 or more, not {recipe.side}")
        if min(recipe.batch, recipe.top_k, recipe.zoom, recipe.epochs) < 1:
            raise SkyspeckError("batch, top_k, zoom and epochs must each be 1 or more")
        return recipe

    def calmed(self) -> Recipe:
        """For the end of a run: pictures and class shares nearer to those that the model will meet."""
        plain = replace(self, paste=0, copies=0, warp=0, mixup=0, blur=0, mosaic=0)
        return replace(plain, zoom=self.zoom**0.5, colour=self.colour / 2, balance=self.balance / 2)


def _parse(name: str, kind: Any, value: Any) -> Any:
    choices = {"true": True, "false": False} if kind is bool else {word: word for word in get_args(kind)}
    try:
        parsed = choices[str(value).lower()] if choices else kind(value)
        if choices or 0 <= parsed < math.inf:
            return parsed
    except KeyError, ValueError, TypeError:
        pass
    wanted = " or ".join(choices) or f"a {'whole ' * (kind is int)}number, 0 or more"
    raise SkyspeckError(f"{name} must be {wanted}, not {value!r}")


_WHOLE_FRAMES = Recipe(
    sees="frames",
    side=640,
    mosaic=1.0,
    calm=0.0,
    colour=1.0,
    iou_power=6.0,
    smallest_box=0.0,
    class_weight=0.5,
    box_weight=7.5,
    focal=0.0,
    trunk_rate=1.0,
    warm_up=0.01,
    frozen=0,
)

RECIPES = {
    "speck": Recipe(),
    "msf-yolo": replace(
        _WHOLE_FRAMES,
        batch=9,
        optimiser="sgd",
        rate=0.01,
        momentum=0.937,
        decay=5e-4,
        epochs=400,
        patience=30,
    ),
    "yolofly": replace(
        _WHOLE_FRAMES,
        batch=16,
        optimiser="adamw",
        rate=0.001,
        decay=0.01,
        schedule="steps",
        epochs=300,
        patience=20,
        watch="loss",
    ),
}
# A GPU makes many passes over the data, so it augments more and trains the whole trunk.
SPECK_ON_GPU = Recipe(
    side=384,
    batch=32,
    near_objects=0.8,
    balance=0.6,
    turn=0.12,
    paste=0.5,
    copies=1.0,
    warp=0.12,
    blur=0.05,
    calm=0.08,
    top_k=8,
    iou_power=4.0,
    class_weight=1.0,
    box_weight=3.0,
    rate=0.003,
    trunk_rate=0.7,
    decay=0.05,
    frozen=0,
)
CROP_OVER_OBJECT = 1.5  # a crop's side, as a multiple of the size that 95% of objects stay under
WIDEST_CROP = 384


def recipe_for(architecture: str, name: str | None, on_gpu: bool) -> Recipe:
    """The recipe called `name`, or the architecture's own, fitted to the architecture and the hardware."""
    spec = parse_architecture(architecture)
    if name is None:
        name = _own_recipe(spec)
    if name not in RECIPES:
        raise SkyspeckError(f"there is no recipe {name!r}; choose from {', '.join(RECIPES)}")
    recipe = RECIPES[name]
    if name == "speck" and on_gpu:
        recipe = SPECK_ON_GPU
    if name == "speck" and architecture == "speck-s":
        recipe = replace(recipe, rate=0.002, trunk_rate=0.12)  # its trunk already knows much
    if not isinstance(spec, SpeckSpec) and spec.aciou:
        recipe = replace(recipe, area_weight=spec.aciou_weight)
    return recipe


def fitted_to_objects(recipe: Recipe, view: View) -> Recipe:
    """`recipe` with crops that hold the data's large objects, and as many pixels in a batch as before."""
    side = min(32 * round(CROP_OVER_OBJECT * view.object_sizes[2] / 32), WIDEST_CROP)
    if side <= recipe.side:
        return recipe
    return replace(recipe, side=side, batch=max(2, round(recipe.batch * (recipe.side / side) ** 2)))


def _own_recipe(spec: SpeckSpec | YoloSpec) -> str:
    """The baseline, and a mixture of both papers, follow MSF-YOLO, whose recipe is the more fully stated."""
    if isinstance(spec, SpeckSpec):
        return "speck"
    uses_msf, uses_fly = (
        any(getattr(spec, name) for name in names) for names in (MSF_SWITCHES, YOLOFLY_SWITCHES)
    )
    return "yolofly" if uses_fly and not uses_msf else "msf-yolo"
