"""Choosing the scales at which the network looks at a frame.

The first look, at the likeliest scale, is also the probe. Further looks, each at half or twice the scale, are
taken where the frame's size or the last look calls for them. If the card asks for it, the best gets a second
opinion at half its scale, which sees twice as far around each object for a quarter of the work; and the part
of the frame where small objects leave the most doubt gets a closer look.
"""

import math
from collections.abc import Callable

from skyspeck.core.card import NOT_WORTH_RESIZING, Card, View
from skyspeck.core.detections import Detections
from skyspeck.detection.closer import ZOOM, doubtful_window, seen_whole
from skyspeck.detection.fusion import fuse
from skyspeck.detection.looks import Look
from skyspeck.media.frame import Frame
from skyspeck.media.resizing import Window

MOST_ENLARGEMENT = 2.0  # beyond this there is no detail left to see
MOSAIC_LARGE_SHARE = 0.25  # in a photo one large box is reason enough, but every mosaic has one somewhere
SMALLEST_VIEW = 160  # pixels on the long side
THOROUGH_LOOKS = (2**0.5, 2**-0.5)  # times the best scale: between the looks that auto takes
USUAL_SIZES = 0.25  # the share by which a frame, as seen, may differ from those of training

Find = Callable[[float, bool, Window | None], Detections]


def search(find: Find, frame: Frame, card: Card, thorough: bool = False) -> tuple[Detections, float]:
    """The frame's objects, and the scale that suits it best.

    `find` gives the boxes seen at one scale, in a mirror or not, in a window of the scaled frame or in all.
    """

    def look_at(scale: float, beside: Look | None = None) -> Look:
        mirrored = beside is not None and not beside.mirrored  # so that neighbours err less alike
        return Look(scale, mirrored, find(scale, mirrored, None), card)

    measured = _scale_from_ground(frame, card)
    best = look_at(measured or _scale_from_size(frame, card.view))
    looks = [best]  # from fine to coarse
    if card.view.kind == "frames":
        return best.found, best.scale

    while _calls_for_coarser(looks[-1], looks[-1] is best, frame, bool(measured)):
        looks.append(look_at(looks[-1].scale / 2, looks[-1]))
        best = looks[-1] if looks[-1].rivals(best) else best

    wants_opinions = card.second_opinion or thorough
    while best is looks[0] and _calls_for_finer(best, frame, bool(measured)):
        finer = look_at(min(2 * best.scale, _finest(card.view)), best)
        if finer.beats(best):
            best = finer
        elif not wants_opinions:
            break
        looks.insert(0, finer)

    closer = _closer_look(find, looks[0], frame) if card.second_opinion and not thorough else None
    # Among tiny objects the closer look is the second opinion: a coarser one has little to add.
    wants_coarser = wants_opinions and best.hints_at_anything and not (closer and best.doubts_mostly_tiny)
    if wants_coarser and best is looks[-1] and _can_be_halved(best, frame):
        looks.append(look_at(best.scale / 2, best))
    if thorough:
        looks += [look_at(factor * best.scale, best) for factor in THOROUGH_LOOKS]
        closer = _closer_look(find, max(looks, key=lambda look: look.scale), frame)
    return fuse([*looks, closer] if closer else looks, best), best.scale


def _closer_look(find: Find, finest: Look, frame: Frame) -> Look | None:
    """A mosaic gets none: its map should be equally good everywhere."""
    if frame.is_mosaic or finest.scale >= _finest(finest.card.view):
        return None
    if not (window := doubtful_window(finest, frame)):
        return None
    scale, mirrored = ZOOM * finest.scale, not finest.mirrored
    return Look(scale, mirrored, find(scale, mirrored, window), finest.card, seen_whole(window, frame, scale))


def _scale_from_ground(frame: Frame, card: Card) -> float | None:
    """The scale that brings the ground to the model's resolution, where both are known."""
    metres = frame.ground_resolution or 0
    if not 0 < metres < math.inf or not card.ground_resolution or card.view.kind == "frames":
        return None
    scale = metres / card.ground_resolution
    if not frame.is_mosaic:  # a drone knows its height over the take-off point; the ground may lie far lower
        scale = max(scale, min(1, card.view.frame_size / _long_side(frame)) / NOT_WORTH_RESIZING)
    # In steps of root two, a flight's photos share one size, for which an engine compiles once.
    return min(2 ** (round(2 * math.log2(scale)) / 2), _finest(card.view))


def _scale_from_size(frame: Frame, view: View) -> float:
    """A mosaic that outgrows the training frames covers more ground; a photo may show it larger instead."""
    if frame.is_mosaic and _long_side(frame) * view.scale > (1 + USUAL_SIZES) * view.frame_size:
        return view.scale
    return view.scale_for(frame.width, frame.height)


def _can_be_halved(look: Look, frame: Frame) -> bool:
    return look.scale * _long_side(frame) >= 2 * SMALLEST_VIEW


def _calls_for_coarser(look: Look, is_best: bool, frame: Frame, measured: bool) -> bool:
    if not _can_be_halved(look, frame):
        return False
    if look.large_share > MOSAIC_LARGE_SHARE if frame.is_mosaic else look.hints_at_large:
        return True
    if measured:
        return False
    # Objects far too large for the network may leave no trace at all.
    oversized = look.scale * _long_side(frame) > (1 + USUAL_SIZES) * look.card.view.frame_size
    return (oversized and (is_best or not frame.is_mosaic)) or (is_best and look.is_blank)


def _calls_for_finer(look: Look, frame: Frame, measured: bool) -> bool:
    """Never on empty ground, nor on a frame like those of training whose every pixel has been seen."""
    view = look.card.view
    if (
        not look.has_tiny_objects
        or look.scale * math.sqrt(2) > _finest(view)
        or (measured and frame.is_mosaic)
    ):
        return False
    as_trained = math.isclose(look.scale * _long_side(frame), view.frame_size, rel_tol=USUAL_SIZES)
    return look.scale < 1 or not as_trained


def _finest(view: View) -> float:
    return MOST_ENLARGEMENT * max(1, view.scale)


def _long_side(frame: Frame) -> int:
    return max(frame.width, frame.height)
