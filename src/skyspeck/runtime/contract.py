"""What makes a graph a skyspeck model."""

from collections.abc import Mapping, Sequence

from skyspeck.core.card import CARD_KEY, Card
from skyspeck.core.errors import SkyspeckError

INPUTS, OUTPUTS = ["images"], ["boxes", "scores"]


class UnusableModel(SkyspeckError):
    """The message continues a sentence that begins with the file's name."""


def checked_card(metadata: Mapping[str, str], inputs: Sequence[str], outputs: Sequence[str]) -> Card:
    if CARD_KEY not in metadata:
        raise UnusableModel("is not a skyspeck model: it has no card")
    if (inputs, outputs) != (INPUTS, OUTPUTS):
        raise UnusableModel("is not a skyspeck model: it does not take images to boxes and scores")
    try:
        return Card.from_json(metadata[CARD_KEY])
    except SkyspeckError as error:
        raise UnusableModel(f"cannot be used: {error}") from error
