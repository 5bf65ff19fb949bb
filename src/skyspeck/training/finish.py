"""The end of a run: the model files, with the threshold and scores that validation gave."""

import copy
import logging
from pathlib import Path

from skyspeck.core.card import Card
from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.images import read_image
from skyspeck.nn.checkpoint import save_model
from skyspeck.nn.export import export_best
from skyspeck.nn.network import Network
from skyspeck.nn.runner import TorchRunner
from skyspeck.runtime.timing import best_seconds
from skyspeck.training.validation import megapixels, thinned, validate

logger = logging.getLogger(__name__)

MODEL, WEIGHTS = "model.onnx", "model.safetensors"
CALIBRATION_MEGAPIXELS = 16
FIXED_SECONDS = 10.0  # to trace the graph, draw the curves and leave
PASSES = 4.5  # over the validation images: twice in torch, as float ONNX and as INT8, with their decoding


def seconds_to_finish(network: Network, card: Card, validation: Dataset) -> float:
    """How long the last validation and `write_models` will take, from this CPU's speed on this network."""
    (seconds,) = best_seconds([TorchRunner(copy.deepcopy(network), card)], (1, 512, 512, 3), rounds=2)
    per_megapixel = seconds / (512 * 512 / 1e6)
    return finish_after(per_megapixel * (megapixels(validation, card.view) + CALIBRATION_MEGAPIXELS))


def finish_after(pass_seconds: float) -> float:
    """The same, from the time of one pass over the validation images."""
    return FIXED_SECONDS + PASSES * pass_seconds


def write_models(network: Network, card: Card, training: Dataset, validation: Dataset, folder: Path) -> None:
    save_model(network, card, folder / WEIGHTS)
    images = [
        read_image(sample.image, card.view.scale_for(sample.width, sample.height))
        for sample in thinned(training, card.view, CALIBRATION_MEGAPIXELS).samples
    ]
    choice = export_best(
        network, card, folder / MODEL, images, lambda runner: validate(runner, validation).ap
    )
    logger.info(
        "Wrote %s (%s), and %s to train further or export.", folder / MODEL, choice.precision, WEIGHTS
    )
