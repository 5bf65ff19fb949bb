"""The model card: what a model needs in order to be used. It travels inside the model's file."""

import json
import reprlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from skyspeck.core.errors import SkyspeckError

CARD_KEY = "skyspeck"  # the metadata entry of an ONNX or safetensors file that holds the card
FORMAT_VERSION = 1

FRAME_SIZE_PULL = 1.5  # the most by which a frame's size may move the scale of a windows model
NOT_WORTH_RESIZING = 1.12

Rule = Callable[[Any], bool]


@dataclass(frozen=True)
class View:
    """How a model sees images: whole `frames` at one size, or `windows` at a scale."""

    kind: Literal["windows", "frames"] = "windows"
    frame_size: int = 1360  # long side of a typical training frame, as the network saw it
    scale: float = 1.0  # the factor that brought that frame there
    object_sizes: tuple[float, float, float] = (8.0, 24.0, 80.0)  # 5th, 50th, 95th percentile, as seen

    def scale_for(self, width: int, height: int) -> float:
        """The scale at which training would have shown a frame of this size."""
        fitted = self.frame_size / max(width, height)
        if self.kind == "frames":
            return fitted
        scale = min(max(fitted, self.scale / FRAME_SIZE_PULL), self.scale * FRAME_SIZE_PULL)
        return 1.0 if 1 / NOT_WORTH_RESIZING < scale < NOT_WORTH_RESIZING else scale


@dataclass(frozen=True)
class Card:
    architecture: str
    classes: tuple[str, ...]
    view: View = field(default_factory=View)
    threshold: float = 0.25  # the confidence that did best in validation
    overlapping: tuple[tuple[str, str], ...] = ()  # classes whose objects share a place: rider and motorbike
    ground_resolution: float | None = None  # metres a pixel that suit the network, where known
    terms: tuple[str, ...] = ()  # conditions of use that the weights inherit
    origin: str = ""  # what it was trained on
    scores: dict[str, float] = field(default_factory=dict)  # measured figures, each named with its data
    second_opinion: bool = False  # whether routine looks at other scales paid in validation

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Card:
        """The card in a model file, which anyone may have written: every field is checked."""
        try:
            fields = json.loads(text)
            fields.setdefault("second_opinion", False)  # cards from before 0.3.0 do not say
            if fields.pop("format") > FORMAT_VERSION:
                raise SkyspeckError("the model was written by a later skyspeck: upgrade to use it")
            view = View(**_checked(fields["view"], _VIEW_RULES))
            return cls(**{**_checked(fields, _CARD_RULES), "view": view})
        except KeyError as error:
            raise SkyspeckError(f"the model's card is damaged: it has no {error}") from error
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise SkyspeckError(f"the model's card is damaged: {error}") from error


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not any("\ud800" <= character <= "\udfff" for character in value)


def _within(low: float, high: float) -> Rule:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _list_of(rule: Rule, length: int | None = None) -> Rule:
    return lambda value: isinstance(value, list) and length in (None, len(value)) and all(map(rule, value))


_VIEW_RULES: dict[str, Rule] = {
    "kind": lambda kind: kind in ("windows", "frames"),
    "frame_size": lambda size: type(size) is int and 1 <= size <= 100_000,
    "scale": _within(1e-3, 100),
    "object_sizes": lambda sizes: _list_of(_within(1e-3, 1e5), 3)(sizes) and sizes == sorted(sizes),
}
_CARD_RULES: dict[str, Rule] = {
    "architecture": _is_text,
    "classes": lambda names: _list_of(_is_text)(names) and len(set(names)) == len(names) > 0,
    "view": lambda view: True,  # by its own rules
    "threshold": _within(0, 1),
    "overlapping": _list_of(_list_of(_is_text, 2)),
    "ground_resolution": lambda metres: metres is None or _within(1e-5, 1e4)(metres),
    "second_opinion": lambda wanted: isinstance(wanted, bool),
    "terms": _list_of(_is_text),
    "origin": _is_text,
    "scores": lambda scores: all(
        _is_text(name) and _within(-1e12, 1e12)(value) for name, value in scores.items()
    ),
}


def _checked(fields: dict[str, Any], rules: dict[str, Rule]) -> dict[str, Any]:
    """The fields that have a rule, with lists as tuples. Others are additions by a later release."""
    for name, rule in rules.items():
        if not rule(fields[name]):
            raise ValueError(f"{name} cannot be {reprlib.repr(fields[name])}")
    return {name: _frozen(fields[name]) for name in rules}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
