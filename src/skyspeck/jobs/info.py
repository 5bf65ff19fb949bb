"""`skyspeck.info`: what a model is, and what it costs."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from skyspeck.core.card import Card
from skyspeck.core.cost import ARCHITECTURE_CLASSES, COST_KEY, Cost
from skyspeck.core.errors import require_extra
from skyspeck.runtime.formats import names_a_file
from skyspeck.runtime.models import open_model


@dataclass(frozen=True)
class Info(Cost):
    """Costs are for one 640x640 image."""

    architecture: str
    classes: tuple[str, ...]
    card: Card | None  # None for an architecture

    def summary(self) -> dict[str, Any]:
        """Plain values, with the card's fields beside the costs."""
        fields = asdict(self)
        return {**(fields.pop("card") or {}), **fields}


def info(model: str | Path) -> Info:
    """Describe a bundled model, a model's file, or an architecture. Exported files need no torch."""
    if not names_a_file(model):
        cost, numbers = (
            _counted(str(model), ARCHITECTURE_CLASSES),
            tuple(map(str, range(ARCHITECTURE_CLASSES))),
        )
        return Info(**vars(cost), architecture=str(model), classes=numbers, card=None)
    runner = open_model(model, "cpu")
    card, stored = runner.card, getattr(runner, "metadata", {}).get(COST_KEY)
    cost = Cost.from_json(stored) if stored else _counted(card.architecture, len(card.classes))
    return Info(**vars(cost), architecture=card.architecture, classes=card.classes, card=card)


def _counted(architecture: str, classes: int) -> Cost:
    require_extra("train", f"counting the cost of {architecture}")
    from skyspeck.nn.cost import measure_cost
    from skyspeck.nn.presets import build_network

    return measure_cost(build_network(architecture, classes))
