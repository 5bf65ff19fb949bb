"""The one dataset type, whichever format the labels came in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its labels, in pixels of the upright image."""

    image: Path
    width: int
    height: int
    boxes: np.ndarray  # [N, 4] xyxy, each with an area
    class_ids: np.ndarray  # [N] positions in the dataset's classes
    difficult: np.ndarray  # [N] bool
    ignored: np.ndarray  # [M, 4] xyxy regions whose objects are not labelled


@dataclass(frozen=True, eq=False)
class Dataset:
    format: str
    classes: tuple[str, ...]
    samples: tuple[Sample, ...]
