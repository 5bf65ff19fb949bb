"""Score a finished run on a benchmark, write the scores into its card, and make it a bundled model.

python benchmarks/bundle.py RUN NAME DATA [SPLIT]
"""

import sys
from dataclasses import replace
from pathlib import Path

import onnx

import skyspeck
from skyspeck.core.card import CARD_KEY
from skyspeck.nn.checkpoint import load_model, save_model
from skyspeck.runtime.formats import WEIGHTS

BENCHMARKS = {"aerial": "VisDrone val", "thermal": "HIT-UAV test"}


def main(run, name, data, split=None):
    score = skyspeck.evaluate(data, model=run, split=split, protocol="coco", device="cpu", save=False)
    measured = {f"{BENCHMARKS[name]} {figure}": round(getattr(score, figure), 4) for figure in ("ap", "ap50")}
    print(measured)
    network, card = load_model(Path(run, "model.safetensors"))
    card = replace(card, scores=card.scores | measured)
    save_model(network, card, WEIGHTS / f"{name}.safetensors")
    graph = onnx.load(Path(run, "model.onnx"))
    metadata = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, metadata | {CARD_KEY: card.to_json()})
    onnx.save(graph, WEIGHTS / f"{name}.onnx")


if __name__ == "__main__":
    main(*sys.argv[1:])
