"""Processes that cut the batches while a GPU trains."""

import itertools
import signal
import sys
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils import data

from skyspeck.training.batch import Batch

STEPS_AHEAD = 2  # for each process

Cutter = Callable[[int], tuple[Batch, Tensor]]


class _Shelf(data.Dataset):
    """Pixels cross in shared slots that are mapped once. Fresh shared memory would fault on every page."""

    def __init__(self, cut: Cutter, slots: Tensor) -> None:
        self.cut, self.slots = cut, slots

    def __getitem__(self, step: int) -> list[np.ndarray]:
        (pixels, *labels), tints = self.cut(step)
        self.slots[step % len(self.slots)] = pixels
        return [part.numpy() for part in (*labels, tints)]


def cut_ahead(
    cut: Cutter, first_step: int, shape: tuple[int, ...], processes: int
) -> Iterator[tuple[Batch, Tensor]]:
    """`cut` of each step from `first_step` on. A batch's pixels, of `shape`, last until the next is drawn."""
    slots = torch.empty(processes * STEPS_AHEAD + 1, *shape, dtype=torch.uint8).share_memory_()
    loader = data.DataLoader(
        _Shelf(cut, slots),
        batch_size=None,
        sampler=itertools.count(first_step),
        collate_fn=list,
        num_workers=processes,
        prefetch_factor=STEPS_AHEAD,
        worker_init_fn=_start_loader,
        multiprocessing_context="fork" if sys.platform == "linux" else None,
    )
    for step, arrays in enumerate(loader, first_step):
        *labels, tints = map(torch.from_numpy, arrays)
        yield Batch(slots[step % len(slots)], *labels), tints


def _start_loader(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to answer
