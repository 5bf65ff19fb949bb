"""One network, shared by the threads that decode and suppress around it."""

import threading

import cv2
import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.media.resizing import Size
from skyspeck.runtime.runner import Runner, calls_at_once, pad_to_stride

KEPT_BLOCK_BYTES = 30 * 2**20


class SharedNetwork:
    def __init__(self, runner: Runner, least_score: float) -> None:
        self._runner, self._least_score = runner, least_score
        self._turn = threading.Semaphore(calls_at_once(runner))
        # glibc keeps freed blocks up to the largest that it has seen freed. Without this one, every frame's
        # buffers come fresh from the kernel, at a thousand page faults and up to 3 ms a frame.
        np.empty(KEPT_BLOCK_BYTES, np.uint8)

    def candidates(self, pixels: np.ndarray, canvas: Size, mirrored: bool = False) -> Detections:
        """A row for each cell and class that scores enough, its box clipped to the image."""
        pixels = cv2.flip(pixels, 1) if mirrored else pixels
        images = np.ascontiguousarray(pad_to_stride(pixels, canvas))[None]
        with self._turn:
            (boxes,), (scores,) = self._runner(images)
        cells, class_ids = np.divmod(np.flatnonzero(scores >= self._least_score), scores.shape[1])
        boxes = boxes[cells].clip(0, np.array(pixels.shape[1::-1] * 2, np.float32))
        if mirrored:
            boxes[:, ::2] = pixels.shape[1] - boxes[:, 2::-2]
        has_area = (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])  # not in the padding, nor NaN
        return Detections(boxes, scores[cells, class_ids], class_ids, self._runner.card.classes)[has_area]
