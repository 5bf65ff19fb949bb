"""EXIF's eight orientations: how the upright image lies on the sensor, whose pixels a file stores."""

import cv2
import numpy as np

from skyspeck.media.resizing import Size

# For each orientation, the matrix that takes offsets in the upright image to offsets on the sensor.
_TO_SENSOR = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, 1), (-1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, -1), (1, 0)),
}
_FLIP_CODES = {(-1, 1): 1, (1, -1): 0, (-1, -1): -1}  # OpenCV's, by the signs of x and y


def to_sensor(orientation: int) -> np.ndarray:
    """Any other value than the eight counts as upright."""
    return np.array(_TO_SENSOR.get(orientation, _TO_SENSOR[1]), float)


def swaps_sides(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def upright_pixels(stored: np.ndarray, orientation: int) -> np.ndarray:
    pixels = cv2.transpose(stored) if swaps_sides(orientation) else stored
    flip = _FLIP_CODES.get(tuple(to_sensor(orientation).sum(axis=0)))
    return pixels if flip is None else cv2.flip(pixels, flip)


def upright_boxes(stored: np.ndarray, size: Size, orientation: int) -> np.ndarray:
    """Boxes in the stored pixels as boxes in the upright image, which has this `size`."""
    turn = to_sensor(orientation)
    corners = stored.reshape(-1, 2, 2) @ turn + np.where(turn.sum(axis=0) < 0, size, 0)
    return np.sort(corners, axis=1).reshape(-1, 4)
