"""Where the time of one frame goes, and how near the network comes to the processor's arithmetic peak."""

import timeit

import numpy as np
import torch
from bench import ENGINES, Stopwatch, print_table, seconds
from torch import nn

from skyspeck import Detector
from skyspeck.core.card import Card
from skyspeck.core.cost import COST_KEY, COST_SIDE, Cost
from skyspeck.media.photo import read_photo
from skyspeck.nn.export.agreement import made_up_images
from skyspeck.nn.export.graph import save_onnx, trace
from skyspeck.nn.export.int8 import to_int8
from skyspeck.nn.network import Network, Prediction, cells_last
from skyspeck.output.table import open_table
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import pad_to_stride
from skyspeck.runtime.timing import best_seconds

FRAMES = 24
PEAK_SIDE = 256


class Dense(Network):
    """Wide 3x3 convolutions on a map that fits the cache: the most that an engine gets out of the cores."""

    def __init__(self):
        super().__init__()
        layers = (layer for _ in range(24) for layer in (nn.Conv2d(128, 128, 3, padding=1), nn.ReLU()))
        self.layers = nn.Sequential(nn.Conv2d(3, 128, 8, stride=8), nn.ReLU(), *layers)
        self.regress, self.classify = nn.Conv2d(128, 4, 1), nn.Conv2d(128, 1, 1)

    def predict(self, pixels):
        features = self.layers(pixels / 255)
        return Prediction(cells_last(self.classify(features)), cells_last(self.regress(features)), ())


def rate(runner, shape):
    """Billions of operations a second, a multiply-add counting as two."""
    cost = Cost.from_json(runner.metadata[COST_KEY])
    return cost.gflops * shape[1] * shape[2] / COST_SIDE**2 / best_seconds([runner], shape, 12)[0]


def milliseconds(runner, paths, table):
    """Decoding, network, the rest of the Detector, and writing: means over the files."""
    detector = Detector(watch := Stopwatch(runner))
    totals = np.zeros(4)
    for path in paths:
        watch.seconds, start = 0.0, timeit.default_timer()
        found = detector(path)
        whole = timeit.default_timer() - start
        decoding, writing = seconds(read_photo, path), seconds(table.write, str(path), 0, found)
        totals += decoding, watch.seconds, whole - decoding - watch.seconds, writing
    return 1000 * totals / len(paths)


def report(bench):
    torch.manual_seed(0)
    dense = trace(Dense(), Card("dense", ("any",)))
    peaks = bench.work / "dense_float32.onnx", bench.work / "dense_int8.onnx"
    for graph, path in zip((dense, to_int8(dense, made_up_images())), peaks, strict=True):
        save_onnx(graph, path)

    paths = bench.frames(FRAMES)
    shape = pad_to_stride(read_photo(paths[0]))[None].shape
    times, rates = [], []
    for device, engine in ENGINES.items():
        runner = open_model(bench.model, device)
        with open_table(bench.work / "stages.csv") as table:
            rounds = [milliseconds(runner, paths, table) for _ in range(1 + bench.rounds)][1:]
        times.append((engine, *(f"{ms:.1f}" for ms in np.median(rounds, axis=0))))
        floats, integers = (rate(open_model(path, device), (1, PEAK_SIDE, PEAK_SIDE, 3)) for path in peaks)
        ours = rate(runner, shape)
        rates.append((engine, f"{floats:.0f}", f"{integers:.0f}", f"{ours:.0f}", f"{ours / integers:.0%}"))
    print_table(("ms", "decoding", "network", "padding, suppression, scale", "writing"), times)
    print_table(("Gop/s", "float32 peak", "INT8 peak", "the model", "share of the INT8 peak"), rates)
