"""The checkpoint: all that a run needs in order to go on."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import Tensor

from skyspeck.core.card import CARD_KEY, Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.checkpoint import read_tensors, write_tensors
from skyspeck.training.recipe import Recipe

RUN_KEY = "skyspeck.run"
FORMAT_VERSION = 1
UNSTATED = {"calm": 0}  # a run whose checkpoint lacks a setting began without it


@dataclass
class Record:
    """What is known of a run, beside its tensors."""

    card: Card
    recipe: Recipe
    data: str  # a digest of the training labels: a run resumes only on the data that it began with
    minutes: float | None
    epochs: float
    teacher: str | None = None
    progress: float = 0.0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)

    def save(self, path: Path, tensors: Mapping[str, Tensor]) -> None:
        run = {"format": FORMAT_VERSION, **asdict(self)}
        del run["card"]
        write_tensors(path, tensors, {CARD_KEY: self.card.to_json(), RUN_KEY: json.dumps(run)})

    @classmethod
    def load(cls, path: Path) -> tuple[Record, dict[str, Tensor]]:
        if not path.is_file():
            raise SkyspeckError(f"there is no run to resume: {path} does not exist")
        tensors, metadata = read_tensors(path)
        try:
            run = json.loads(metadata[RUN_KEY])
            if run.pop("format") > FORMAT_VERSION:
                raise SkyspeckError(f"{path} was written by a later skyspeck: upgrade to resume it")
            recipe = Recipe().changed(UNSTATED | run.pop("recipe"))
            return cls(Card.from_json(metadata[CARD_KEY]), recipe, **run), tensors
        except (ValueError, KeyError, TypeError) as error:
            raise SkyspeckError(f"{path} is not a training checkpoint") from error
