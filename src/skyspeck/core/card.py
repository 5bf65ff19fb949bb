"""The model card: what a model needs in order to be used. It travels inside the model's file."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from skyspeck.core.errors import SkyspeckError

CARD_KEY = "skyspeck"  # the metadata entry of an ONNX or safetensors file that holds the card
FORMAT_VERSION = 1

FRAME_SIZE_PULL = 1.5  # the most by which a frame's size may move the scale of a windows model
NOT_WORTH_RESIZING = 1.12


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

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "Card":
        try:
            fields = json.loads(text)
            if fields.pop("format") > FORMAT_VERSION:
                raise SkyspeckError("the model was written by a later skyspeck: upgrade to use it")
            view = fields.pop("view")
            return cls(
                view=View(object_sizes=tuple(view.pop("object_sizes")), **view),
                classes=tuple(fields.pop("classes")),
                overlapping=tuple(map(tuple, fields.pop("overlapping"))),
                terms=tuple(fields.pop("terms")),
                **fields,
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SkyspeckError(f"the model's card is damaged ({error!r})") from error
