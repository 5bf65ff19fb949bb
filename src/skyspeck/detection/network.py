"""One network, shared by the threads that decode and suppress around it."""

import threading
from dataclasses import dataclass

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.media.resizing import Size
from skyspeck.runtime.runner import Runner, batch_size, pad_to_stride

KEPT_BLOCK_BYTES = 30 * 2**20


@dataclass(eq=False)
class _Request:
    padded: np.ndarray
    answer: Detections | None = None


class SharedNetwork:
    """Runs one call at a time. Where batches pay, a call takes along the waiting images of its size."""

    def __init__(self, runner: Runner, least_score: float) -> None:
        self._runner, self._least_score = runner, least_score
        self._turn = threading.Lock()
        self._waiting: list[_Request] = []
        # glibc keeps freed blocks up to the largest that it has seen freed. Without this one, every frame's
        # buffers come fresh from the kernel, at a thousand page faults and up to 3 ms a frame.
        np.empty(KEPT_BLOCK_BYTES, np.uint8)

    def candidates(self, pixels: np.ndarray, canvas: Size) -> Detections:
        """A row for each cell and class that scores enough, its box clipped to the image."""
        request = _Request(pad_to_stride(pixels, canvas))
        self._waiting.append(request)
        with self._turn:
            self._waiting.remove(request)
            found = self._run(request) if request.answer is None else request.answer
        boxes = found.boxes.clip(0, np.array(pixels.shape[1::-1] * 2, np.float32))
        has_area = (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])  # not in the padding, nor NaN
        return Detections(boxes, found.scores, found.class_ids, found.classes)[has_area]

    def _run(self, request: _Request) -> Detections:
        shape = request.padded.shape
        alike = [
            other for other in self._waiting.copy() if other.answer is None and other.padded.shape == shape
        ]
        batch = [request, *alike][: batch_size(self._runner)]
        images = np.stack([each.padded for each in batch]) if batch[1:] else request.padded[None]
        for each, boxes, scores in zip(batch, *self._runner(np.ascontiguousarray(images)), strict=True):
            cells, class_ids = np.divmod(np.flatnonzero(scores >= self._least_score), scores.shape[1])
            each.answer = Detections(
                boxes[cells], scores[cells, class_ids], class_ids, self._runner.card.classes
            )
        assert request.answer is not None
        return request.answer
