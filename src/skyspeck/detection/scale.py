"""Choosing the scale at which the network looks at a frame."""

from collections.abc import Callable

from skyspeck.core.card import Card
from skyspeck.core.detections import Detections
from skyspeck.media.frame import Frame

Look = Callable[[float], Detections]  # from a scale to the boxes found at it, in pixels of the frame


def search(look: Look, frame: Frame, card: Card) -> tuple[Detections, float]:
    scale = card.view.scale_for(frame.width, frame.height)
    return look(scale), scale
