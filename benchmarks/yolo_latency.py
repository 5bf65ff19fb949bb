"""Latency of the papers' models and of speck, each as a share of yolo11n's.

    python benchmarks/yolo_latency.py [--engines onnxruntime openvino torch cuda] [MODEL...]

One 640x640 image, float32, the network alone, the quickest of several interleaved passes. The weights are
untrained, which changes no operation.
"""

import argparse
import tempfile
from pathlib import Path

from skyspeck.core.card import Card
from skyspeck.core.cost import ARCHITECTURE_CLASSES, COST_SIDE
from skyspeck.nn.checkpoint import save_model
from skyspeck.nn.export import export_onnx
from skyspeck.nn.presets import build_network
from skyspeck.runtime.models import open_model
from skyspeck.runtime.timing import best_seconds

MODELS = ("yolofly", "msf-yolo", "speck-n")
# The file that each engine reads, and its device.
ENGINES = {
    "onnxruntime": ("onnx", "cpu"),
    "openvino": ("onnx", "openvino"),
    "torch": ("safetensors", "cpu"),
    "cuda": ("safetensors", "cuda"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=["onnxruntime", "openvino", "torch"])
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    models = ["yolo11n", *options.models]
    with tempfile.TemporaryDirectory() as scratch:
        for model in models:
            card = Card(model, tuple(map(str, range(ARCHITECTURE_CLASSES))))
            network = build_network(model, ARCHITECTURE_CLASSES)
            save_model(network, card, Path(scratch, f"{model}.safetensors"))
            export_onnx(network, card, Path(scratch, f"{model}.onnx"))
        for engine in options.engines:
            suffix, device = ENGINES[engine]
            runners = [open_model(Path(scratch, f"{model}.{suffix}"), device) for model in models]
            seconds = best_seconds(runners, (1, COST_SIDE, COST_SIDE, 3), options.rounds)
            for model, taken in zip(models, seconds, strict=True):
                print(f"{engine:12} {model:28} {1000 * taken:6.1f} ms  {taken / seconds[0]:.2f}")


if __name__ == "__main__":
    main()
