"""Running an ncnn export, on the processor."""

import json
from pathlib import Path

import ncnn
import numpy as np

from skyspeck.runtime.contract import INPUTS, OUTPUTS, UnusableModel, checked_card
from skyspeck.runtime.cores import usable_cores

PIXELS, BOXES, SCORES = "in0", "out0", "out1"  # the names that the converter gives


class NcnnRunner:
    """`path` is the .param file. Beside it lie the weights (.bin), and the card and size (.json)."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        try:
            beside = json.loads(path.with_suffix(".json").read_bytes())
            self.size = (int(beside["width"]), int(beside["height"]))
            self.metadata = {key: json.dumps(value) for key, value in beside.items()}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UnusableModel(f"needs the {path.stem}.json that was exported with it") from error
        self.card = checked_card(self.metadata, INPUTS, OUTPUTS)
        self.network = ncnn.Net()
        options = self.network.opt
        options.num_threads = threads or usable_cores()
        # The graph ends in pixel coordinates, which 16 bits cannot hold.
        options.use_fp16_storage = options.use_fp16_packed = options.use_fp16_arithmetic = False
        options.use_bf16_storage = False
        if self.network.load_param(str(path)) or self.network.load_model(str(path.with_suffix(".bin"))):
            raise UnusableModel(f"or its {path.stem}.bin cannot be read by ncnn: is one damaged or missing?")

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = zip(*map(self._one, images), strict=True)
        return np.stack(boxes), np.stack(scores)

    def _one(self, image: np.ndarray) -> list[np.ndarray]:
        planes = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
        with self.network.create_extractor() as run:
            run.input(PIXELS, ncnn.Mat(planes).clone())
            return [np.array(run.extract(name)[1]) for name in (BOXES, SCORES)]
