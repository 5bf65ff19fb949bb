"""The one detection path."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.suppression import suppress
from skyspeck.media.photo import read_photo, rescale
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import PAD_VALUE, STRIDE, Runner


class Detector:
    """Finds objects in an image."""

    def __init__(
        self,
        model: str | Path | Runner = "aerial",
        *,
        conf: float | None = None,
        scale: float | Literal["auto"] = "auto",
        device: str = "auto",
    ) -> None:
        self.runner = open_model(model, device) if isinstance(model, str | Path) else model
        self.card = self.runner.card
        self.conf = self.card.threshold if conf is None else conf
        self.scale = scale

    def __call__(self, image: str | Path | np.ndarray) -> Detections:
        pixels = image if isinstance(image, np.ndarray) else read_photo(Path(image))
        scale = self.card.view.scale_for(*pixels.shape[1::-1]) if self.scale == "auto" else self.scale
        seen = rescale(pixels, scale)
        below, right = -seen.shape[0] % STRIDE, -seen.shape[1] % STRIDE
        padded = cv2.copyMakeBorder(seen, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PAD_VALUE,) * 3)
        boxes, scores = (output[0] for output in self.runner(padded[None]))
        cells, class_ids = np.nonzero(scores >= self.conf)
        found = suppress(Detections(boxes[cells], scores[cells, class_ids], class_ids, self.card.classes))
        return replace(found, boxes=(found.boxes / scale).clip(0, pixels.shape[1::-1] * 2))
