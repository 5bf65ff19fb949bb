"""Finding and opening a model by the name that a user gives."""

from pathlib import Path

import numpy as np
import onnxruntime

from skyspeck.core.card import CARD_KEY, Card
from skyspeck.runtime.runner import Runner

WEIGHTS = Path(__file__).parent / "weights"  # NAME.onnx to run, NAME.safetensors to train further
BUNDLED = ("aerial", "thermal")


class OnnxRunner:
    def __init__(self, path: Path) -> None:
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        self.card = Card.from_json(self.session.get_modelmeta().custom_metadata_map[CARD_KEY])

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = self.session.run(["boxes", "scores"], {"images": images})
        return boxes, scores


def open_model(model: str | Path, device: str = "auto") -> Runner:
    return OnnxRunner(WEIGHTS / f"{model}.onnx" if model in BUNDLED else Path(model))
