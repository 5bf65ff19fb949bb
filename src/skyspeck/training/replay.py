"""A whole training step as one CUDA graph. Launched from Python, a small network leaves the card idle."""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

from skyspeck.training.batch import Batch

WARM_UP_STEPS = 3  # these compile, choose cuDNN's algorithms and create the optimisers' state
SPARE_LABELS = 1.5  # a recording has room for this many times the labels of the batch that it was made for
STEPS_AHEAD = 2  # of the card, at most: queued steps hold pinned memory, and the clock does not count them


class Replayed:
    """Stands in for `step`, whose shapes may depend only on the number of labels.

    Whatever else changes from one step to the next, such as a learning rate, must be a tensor on the card.
    """

    def __init__(self, step: Callable[[Tensor, Batch], Tensor]) -> None:
        self._step, self._calls, self._room = step, 0, 0
        self._stream = torch.cuda.Stream()
        self._queued: deque[torch.cuda.Event] = deque()

    def __call__(self, pixels: Tensor, batch: Batch) -> Tensor:
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            return self._warm_up(pixels, batch)
        if len(batch.boxes) >= self._room:
            self._room = int(SPARE_LABELS * len(batch.boxes)) + 64
            self._record(pixels.clone(), batch.padded(self._room))
        for held, new in zip(self._inputs, (pixels, *batch.padded(self._room)), strict=True):
            held.copy_(new)
        self._graph.replay()
        self._queued.append(torch.cuda.current_stream().record_event())
        if len(self._queued) > STEPS_AHEAD:
            self._queued.popleft().synchronize()
        return self._terms.clone()

    def _warm_up(self, pixels: Tensor, batch: Batch) -> Tensor:
        # Only here: timing the algorithms for each of validation's shapes would cost more than it saves.
        before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
        torch.cuda.synchronize()
        try:
            with torch.cuda.stream(self._stream):
                return self._step(pixels, batch)
        finally:
            torch.cuda.synchronize()
            torch.backends.cudnn.benchmark = before

    def _record(self, pixels: Tensor, batch: Batch) -> None:
        torch.cuda.synchronize()
        self._graph, self._inputs = torch.cuda.CUDAGraph(), (pixels, *batch)
        with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
            self._terms = self._step(pixels, batch)
