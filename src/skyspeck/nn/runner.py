"""Running a network with torch, for the Detector."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from skyspeck.core.card import Card
from skyspeck.nn.network import Network

GPU_CALLS = 8  # under way at once: while the card works on one image, others are copied and queued
USES_BEFORE_RECORDING = 3
RECORDED_SHAPES = 24

# torch keeps cuDNN's plans for each thread, and planning one shape takes as long as many images. So one
# thread, which outlives every runner, queues all the work of the process.
_gpu_thread = ThreadPoolExecutor(1, "skyspeck-gpu")


class TorchRunner:
    def __init__(self, network: Network, card: Card, device: str | torch.device = "cpu") -> None:
        self.card = card
        self.network = network.place(torch.device(device)).eval()
        self.device = next(network.parameters()).device  # with its number, which other threads need
        self._on_cuda = self.device.type == "cuda"
        self.calls_at_once = GPU_CALLS if self._on_cuda else 1

    @torch.inference_mode()
    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._on_cuda:
            boxes, scores = self.network(torch.tensor(images, device=self.device))
            return boxes.cpu().numpy(), scores.cpu().numpy()
        pinned = torch.empty(images.shape, dtype=torch.uint8, pin_memory=True)
        np.copyto(pinned.numpy(), images)
        boxes, scores, arrived = _gpu_thread.submit(self._queue, pinned).result()
        arrived.synchronize()
        return boxes.numpy(), scores.numpy()

    @torch.inference_mode()
    def _queue(self, pinned: Tensor) -> tuple[Tensor, Tensor, torch.cuda.Event]:
        """Waits for nothing. The tensors are on the host, and hold the answer once the event has passed."""
        with torch.cuda.device(self.device):
            boxes, scores = (output.to("cpu", non_blocking=True) for output in self._forward(pinned))
            arrived = torch.cuda.Event(blocking=True)
            arrived.record()
        return boxes, scores, arrived

    def _forward(self, pinned: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(pinned.to(self.device, non_blocking=True))


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    images: Tensor
    outputs: tuple[Tensor, Tensor]


class ReplayingRunner(TorchRunner):
    """Replays each recurring shape as a CUDA graph: one launch, where Python would make some hundreds.

    The recordings share their working memory, so each one's outputs are copied out before the next runs.
    """

    def __init__(self, network: Network, card: Card, device: str | torch.device) -> None:
        super().__init__(network, card, device)
        self._uses: Counter[torch.Size] = Counter()
        self._recordings: dict[torch.Size, _Recording] = {}
        self._memory, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(self.device)

    def _forward(self, pinned: Tensor) -> tuple[Tensor, Tensor]:
        shape = pinned.shape
        if shape not in self._recordings:
            self._uses[shape] += 1
            if self._uses[shape] <= USES_BEFORE_RECORDING or len(self._recordings) == RECORDED_SHAPES:
                return super()._forward(pinned)
            self._recordings[shape] = self._record(pinned.to(self.device))
        recording = self._recordings[shape]
        recording.images.copy_(pinned, non_blocking=True)
        recording.graph.replay()
        return recording.outputs

    def _record(self, images: Tensor) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        # Meanwhile other threads pin memory and wait for events, which by default would spoil the recording.
        with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
            return _Recording(graph, images, self.network(images))
