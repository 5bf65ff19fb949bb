"""Running the Detector over a dataset, as it is scored."""

from collections.abc import Iterator
from contextlib import closing

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.dataset import Dataset
from skyspeck.detection.detector import Detector, Outcome

SCORING_CONF = 0.01  # low enough to trace nearly the whole precision-recall curve


def dataset_outcomes(detector: Detector, dataset: Dataset, progress: Progress = silent) -> Iterator[Outcome]:
    with closing(detector.stream(sample.image for sample in dataset.samples)) as outcomes:
        for done, outcome in enumerate(outcomes, start=1):
            progress("detecting", done, len(dataset.samples))
            yield outcome


def detect_dataset(detector: Detector, dataset: Dataset, progress: Progress = silent) -> list[Detections]:
    """One `Detections` for each sample. An image that cannot be read is an error."""
    found = []
    for outcome in dataset_outcomes(detector, dataset, progress):
        if outcome.error:
            raise SkyspeckError(outcome.error)
        found.append(outcome.found)
    return found
