"""The GPU path's bookkeeping, on the processor, with stand-ins for CUDA's graphs and events."""

import contextlib
import threading
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from support.tiny import CARD, tiny_network

from skyspeck.nn import runner as runners
from skyspeck.nn.runner import ReplayingRunner, TorchRunner


@pytest.fixture
def replaying(monkeypatch):
    network, empty, launches = tiny_network(), torch.empty, []

    @contextlib.contextmanager
    def record(graph, pool, stream, capture_error_mode):
        def remember(_, inputs, outputs):
            def replay():
                for output, fresh in zip(outputs, network.forward(*inputs), strict=True):
                    output.copy_(fresh)

            graph.replay = replay

        with network.register_forward_hook(remember):
            yield

    for name in ("CUDAGraph", "Event", "Stream", "graph_pool_handle"):
        monkeypatch.setattr(torch.cuda, name, lambda *_, **__: Mock())
    monkeypatch.setattr(torch.cuda, "graph", record)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    monkeypatch.setattr(torch, "empty", lambda *shape, pin_memory=False, **rest: empty(*shape, **rest))
    network.register_forward_pre_hook(lambda *_: launches.append(threading.current_thread().name))
    runner = ReplayingRunner(network, CARD, "cpu")
    runner._on_cuda = True
    return runner, launches


def test_recurring_shapes_are_replayed_on_new_pixels_and_all_work_is_queued_by_one_thread(
    replaying, monkeypatch
):
    monkeypatch.setattr(runners, "RECORDED_SHAPES", 2)
    (runner, launches), plain, random = replaying, TorchRunner(tiny_network(), CARD), np.random.default_rng(0)
    for width in [32, 64, 96] * 8:
        images = random.integers(0, 256, (1, 64, width, 3), np.uint8)
        for got, expected in zip(runner(images), plain(images), strict=True):
            np.testing.assert_allclose(got, expected, atol=1e-4)
    assert len(launches) == 2 * (runners.USES_BEFORE_RECORDING + 1) + 8  # the third shape found no room
    assert set(launches) == {"skyspeck-gpu_0"}
