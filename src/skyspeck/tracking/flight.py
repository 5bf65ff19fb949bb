"""Simulated flights: a camera's window moved over labelled stills. Nothing in them moves but the camera."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.datasets.dataset import Sample
from skyspeck.datasets.images import read_image
from skyspeck.runtime.runner import PAD_VALUE
from skyspeck.tracking.camera import carry, shift_by


@dataclass(frozen=True)
class Camera:
    """A window on the ground."""

    size: tuple[int, int]  # of its frames
    x: float  # of its centre, in pixels of the ground
    y: float
    turn: float = 0.0  # degrees
    zoom: float = 1.0  # below 1, it has climbed

    @property
    def matrix(self) -> np.ndarray:
        """From the ground's pixels to the frame's."""
        turned = np.vstack([cv2.getRotationMatrix2D((0, 0), self.turn, self.zoom), [0, 0, 1]])
        return shift_by(np.divide(self.size, 2)) @ turned @ shift_by((-self.x, -self.y))

    def sees(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes on the ground as uncut boxes in the frame. Each turns as the ellipse inside it would."""
        middle = carry(centres(boxes), self.matrix)
        half = np.sqrt(sizes(boxes) ** 2 @ self.matrix[:2, :2].T ** 2) / 2
        return np.hstack([middle - half, middle + half])


class Ground:
    """Stills brought to one width and laid end to end, with grey around them. Each is read when seen."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.still_size = Counter((sample.width, sample.height) for sample in samples).most_common(1)[0][0]
        self.width = self.still_size[0]
        scales = [self.width / sample.width for sample in samples]
        self._tops = np.cumsum(
            [0, *(round(s.height * scale) for s, scale in zip(samples, scales, strict=True))]
        )
        self.length = int(self._tops[-1])

        def laid(boxes: Sequence[np.ndarray]) -> np.ndarray:
            parts = zip(boxes, scales, self._tops, strict=False)
            return np.concatenate([part * scale + [0, top, 0, top] for part, scale, top in parts])

        self.boxes = laid([sample.boxes for sample in samples])
        self.ignored = laid([sample.ignored for sample in samples])
        self.class_ids = np.concatenate([sample.class_ids for sample in samples])
        self.difficult = np.concatenate([sample.difficult for sample in samples])
        self._still = lru_cache(4)(lambda index: read_image(samples[index].image, scales[index]))

    def photograph(self, camera: Camera) -> np.ndarray:
        """The RGB frame that a camera takes."""
        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * camera.size
        rows = carry(corners, np.linalg.inv(camera.matrix))[:, 1]
        first, last = (np.searchsorted(self._tops, [rows.min(), rows.max()]) - 1).clip(0, len(self._tops) - 2)
        below = np.vstack([self._still(index) for index in range(first, last + 1)])
        # OpenCV counts from the middle of a pixel, and boxes from its corner.
        matrix = shift_by((-0.5, -0.5)) @ camera.matrix @ shift_by((0.5, 0.5 + self._tops[first]))
        return cv2.warpAffine(below, matrix[:2], camera.size, borderValue=(PAD_VALUE,) * 3)
