"""Choosing the precision of the file that a training run leaves for its user."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from skyspeck.core.card import Card
from skyspeck.nn.export.graph import save_onnx, trace
from skyspeck.nn.export.int8 import to_int8
from skyspeck.nn.network import Network
from skyspeck.runtime.onnx_runner import OnnxRunner
from skyspeck.runtime.runner import Runner
from skyspeck.runtime.timing import best_seconds

MOST_AP_LOSS = 0.005
LEAST_SPEEDUP = 1.05  # less than this is the clock's noise
TIMING_SHAPE = (1, 384, 512, 3)
TIMING_ROUNDS = 8


class Choice(NamedTuple):
    precision: Literal["int8", "float32"]
    ap: float  # of the file that was written
    speedup: float  # of INT8 over float32
    ap_loss: float | None  # of INT8; not measured where it is no faster


def export_best(
    network: Network, card: Card, path: Path, images: Sequence[np.ndarray], ap_of: Callable[[Runner], float]
) -> Choice:
    """Write INT8 where it is faster on this processor and costs under 0.5 AP, and else float32.

    `images` are RGB uint8 training images at the scale that the network sees. `ap_of` gives a fraction.
    """
    exact = trace(network, card)
    small = to_int8(exact, images)
    exact_runner, small_runner = (OnnxRunner(model.SerializeToString()) for model in (exact, small))
    exact_seconds, small_seconds = best_seconds([exact_runner, small_runner], TIMING_SHAPE, TIMING_ROUNDS)
    choice = Choice("float32", ap_of(exact_runner), exact_seconds / small_seconds, None)
    if choice.speedup >= LEAST_SPEEDUP:
        ap = ap_of(small_runner)
        loss = choice.ap - ap
        choice = (
            Choice("int8", ap, choice.speedup, loss) if loss < MOST_AP_LOSS else choice._replace(ap_loss=loss)
        )
    save_onnx(small if choice.precision == "int8" else exact, path)
    return choice
