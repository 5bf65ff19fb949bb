"""The scale at which training shows a dataset to the network."""

from dataclasses import replace

import numpy as np

from skyspeck.core.boxes import object_sizes
from skyspeck.core.card import NOT_WORTH_RESIZING, View
from skyspeck.datasets.dataset import Dataset

SUITABLE_MEDIANS = (20, 48)  # pixels; a dataset whose median object lies between is left as it is
ENLARGED_MEDIAN = 24
MOST_ENLARGEMENT = 2.0
LARGE_OBJECT = 220  # the 95th percentile should fit well inside a training crop
SMALL_OBJECT = 10  # the 5th percentile should stay visible
LARGEST_OBJECT = 400  # beyond this the network cannot see an object whole, which outweighs the small ones


def choose_view(dataset: Dataset) -> View:
    """A scale that brings the objects to sizes the network finds well, and the frame size that results."""
    typical = float(np.median([max(sample.width, sample.height) for sample in dataset.samples]))
    unscaled = View(frame_size=round(typical))
    if not any(len(sample.boxes) for sample in dataset.samples):
        return unscaled
    scale = _scale_for_sizes(*_percentiles(dataset, unscaled))
    view = View(frame_size=max(1, round(typical * scale)), scale=scale)
    return replace(view, object_sizes=_percentiles(dataset, view))


def _scale_for_sizes(small: float, median: float, large: float) -> float:
    scale = 1.0
    if median < SUITABLE_MEDIANS[0]:
        scale = min(ENLARGED_MEDIAN / median, MOST_ENLARGEMENT)
    elif median > SUITABLE_MEDIANS[1]:
        wanted = min(SUITABLE_MEDIANS[1] / median, LARGE_OBJECT / large)
        scale = max(wanted, min(SMALL_OBJECT / small, LARGEST_OBJECT / large, 1.0))
    return 1.0 if 1 / NOT_WORTH_RESIZING < scale < NOT_WORTH_RESIZING else float(f"{scale:.3g}")


def _percentiles(dataset: Dataset, view: View) -> tuple[float, float, float]:
    seen = [object_sizes(each.boxes) * view.scale_for(each.width, each.height) for each in dataset.samples]
    small, median, large = np.percentile(np.concatenate(seen), [5, 50, 95]).round(1).clip(min=0.1).tolist()
    return small, median, large
