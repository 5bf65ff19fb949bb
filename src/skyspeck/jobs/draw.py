"""`skyspeck.draw`: a picture of what was found."""

from dataclasses import replace

import numpy as np
from PIL import Image

from skyspeck.core.detections import Detections
from skyspeck.media.frame import ImageLike, open_frame
from skyspeck.output import drawing

LARGEST_DRAWING = 8192  # pixels a side


def draw(image: ImageLike, found: Detections) -> Image.Image:
    """The upright image with the boxes that a `Detector` found in it, as `detect --draw` saves it."""
    pixels, (shrunk,) = fitted(image, [found], LARGEST_DRAWING)
    return Image.fromarray(drawing.draw(pixels, shrunk))


def fitted(image: ImageLike, results: list[Detections], largest: int) -> tuple[np.ndarray, list[Detections]]:
    """The image's pixels and its boxes, shrunk alike to at most `largest` pixels a side."""
    with open_frame(image) as frame:
        shrink = min(1, largest / max(frame.width, frame.height))
        return frame.read(shrink), [replace(found, boxes=found.boxes * shrink) for found in results]
