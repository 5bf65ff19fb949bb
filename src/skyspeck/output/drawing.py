"""Boxes on a picture, legible even when there are hundreds of tiny ones."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.output.lettering import lettering

Colour = tuple[int, int, int]

# Bright, and unlike grass, water and tarmac.
PALETTE: tuple[Colour, ...] = (
    *((255, 64, 64), (255, 160, 0), (170, 255, 0), (0, 229, 255), (255, 240, 0)),
    *((255, 64, 255), (0, 255, 150), (255, 180, 200), (90, 140, 255), (190, 130, 255)),
)
FREE, BOX, TEXT = 0, 1, 2  # what a spot of the picture already holds
SPOT = 4  # pixels a side


def colour_of(index: int) -> Colour:
    """A colour for a class or a track; neighbouring numbers differ clearly."""
    if 0 <= index < len(PALETTE):
        return PALETTE[index]
    red, green, blue = colorsys.hsv_to_rgb(index * 0.618034 % 1, 0.9 - 0.2 * (index % 3), 255)
    return round(red), round(green), round(blue)


def draw(
    pixels: np.ndarray,
    found: Detections,
    texts: Sequence[str] | None = None,
    colours: Sequence[Colour] | np.ndarray | None = None,
    legend: bool = True,
) -> np.ndarray:
    """A copy of RGB `pixels` with the boxes on it, and a legend that counts each class.

    `texts` and `colours` have one entry for each box. Text never covers other text. The default text, class
    and score, is also left out where it would cover a box or dwarf its own.
    """
    picture = np.array(pixels, order="C")
    height, width = picture.shape[:2]
    unit = min(max(width, height) / 1400, 2)  # large pictures get looked at zoomed in
    line, size = max(1, round(unit + 0.2)), max(10, round(11 * unit))
    if colours is None:
        colours = [colour_of(class_id) for class_id in found.class_ids.tolist()]
    inks = np.asarray(colours, int).tolist()
    # The line runs just outside the box: inside, it would hide a person of six pixels.
    outside = found.boxes + np.array([-line, -line, line - 1, line - 1])
    corners = outside.clip(0, [width - 1, height - 1] * 2).round().astype(int).tolist()

    taken = np.full((height // SPOT + 1, width // SPOT + 1), FREE, np.uint8)
    for x1, y1, x2, y2 in corners:
        _spots(taken, x1 + SPOT, y1 + SPOT, x2 - SPOT, y2 - SPOT)[:] = BOX
    if legend:
        _draw_legend(picture, found, size + 2, taken)
    for (x1, y1, x2, y2), ink in zip(corners, inks, strict=True):
        cv2.rectangle(picture, (x1, y1), (x2, y2), ink, line)

    for row in np.argsort(-found.scores, kind="stable").tolist():
        x1, y1, x2, y2 = corners[row]
        if texts is None and x2 - x1 < 2.5 * size:
            continue
        text = (
            f"{found.classes[found.class_ids[row]]} {found.scores[row]:.2f}" if texts is None else texts[row]
        )
        if not text:
            continue
        letters = lettering(text, size)
        tall, wide = letters.shape
        x = max(0, min(x1, width - wide))
        for y in (y1 - tall, y2 + 1, y1) if texts else (y1 - tall, y2 + 1):
            place = _spots(taken, x, y, x + wide, y + tall)
            if 0 <= y <= height - tall and place.max() <= (BOX if texts else FREE):
                place[:] = TEXT
                _stamp(picture, letters, x, y, inks[row])
                break
    return picture


def draw_text(
    pixels: np.ndarray, text: str, corner: tuple[int, int], colour: Colour = (0, 0, 0), size: int = 13
) -> tuple[int, int]:
    """Write one line in place, on a plate of `colour` with this top left corner. Gives the plate's size."""
    letters = lettering(text, size)
    _stamp(pixels, letters, max(0, int(corner[0])), max(0, int(corner[1])), colour)
    return letters.shape[1], letters.shape[0]


def _draw_legend(picture: np.ndarray, found: Detections, size: int, taken: np.ndarray) -> None:
    x = y = 0
    for class_id, count in zip(*np.unique(found.class_ids, return_counts=True), strict=True):
        letters = lettering(f"{found.classes[class_id]} {count}", size)
        tall, wide = letters.shape
        if x and x + wide > picture.shape[1]:
            x, y = 0, y + tall
        _stamp(picture, letters, x, y, colour_of(class_id))
        _spots(taken, x, y, x + wide, y + tall)[:] = TEXT
        x += wide


def _spots(taken: np.ndarray, x1: int, y1: int, x2: int, y2: int) -> np.ndarray:
    return taken[max(y1, 0) // SPOT : max(y2, 0) // SPOT + 1, max(x1, 0) // SPOT : max(x2, 0) // SPOT + 1]


def _stamp(picture: np.ndarray, letters: np.ndarray, x: int, y: int, plate: Sequence[int]) -> None:
    """Black letters on a light plate, white on a dark one."""
    place = picture[y : y + letters.shape[0], x : x + letters.shape[1]]
    ink = 0 if 0.3 * plate[0] + 0.59 * plate[1] + 0.11 * plate[2] > 110 else 255
    cover = letters[: place.shape[0], : place.shape[1], None] * np.float32(1 / 255)
    background = np.array(plate, np.float32)
    place[:] = background + cover * (ink - background)
