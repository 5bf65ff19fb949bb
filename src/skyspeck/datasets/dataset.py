"""The one dataset type, whichever format the labels came in."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

EVERY_CLASS = -1  # the class of an ignored region that may hide anything


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its labels, in pixels of the upright image.

    Boxes are as labelled, because scorers take them so: one may reach past the image's edge.
    """

    image: Path
    width: int
    height: int
    boxes: np.ndarray  # [N, 4] xyxy, each with an area
    class_ids: np.ndarray  # [N] positions in the dataset's classes
    difficult: np.ndarray  # [N] bool
    ignored: np.ndarray  # [M, 4] xyxy regions whose objects are not labelled
    crowd_ids: np.ndarray | None = None  # [M] the one class that each region hides, as COCO's crowds do
    image_id: int | str | None = None  # what COCO result files call the image
    unscored: int = 0  # how many of VisDrone's "others" were left out

    @property
    def ignored_class_ids(self) -> np.ndarray:
        """The class that each ignored region hides, or `EVERY_CLASS`, `[M]`."""
        return np.full(len(self.ignored), EVERY_CLASS) if self.crowd_ids is None else self.crowd_ids


@dataclass(frozen=True)
class Problem:
    """A fault in the data, and what was done about it."""

    kind: str  # a few words, the same for every fault of one sort
    file: Path
    line: int | None
    detail: str
    # noted: the data is usable. lost: an image had to be left out. fatal: the labels cannot be trusted.
    effect: Literal["noted", "lost", "fatal"] = "noted"

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.kind}: {self.detail}"


@dataclass(frozen=True, eq=False)
class Dataset:
    format: str
    classes: tuple[str, ...]
    samples: tuple[Sample, ...]
    problems: tuple[Problem, ...] = ()
    split: str = "all"
    class_numbers: tuple[tuple[str, str], ...] = ()  # the number that the label files give each class name

    def class_counts(self) -> dict[str, int]:
        """How many objects each class has."""
        ids = np.concatenate([np.zeros(0, int), *(sample.class_ids for sample in self.samples)])
        return dict(zip(self.classes, np.bincount(ids, minlength=len(self.classes)).tolist(), strict=True))


def object_sizes(boxes: np.ndarray) -> np.ndarray:
    """An object's size, here and in every report, is the square root of its box's area."""
    return np.sqrt((boxes[:, 2] - boxes[:, 0]).clip(min=0) * (boxes[:, 3] - boxes[:, 1]).clip(min=0))


def class_key(name: str) -> str:
    """Two names mean one class if they differ only in letter case, spaces, hyphens or underscores."""
    return re.sub(r"(?<=\S)[\s_-]+(?=\S)", " ", unicodedata.normalize("NFC", name).strip().casefold())


def class_positions(names: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """Where each of `names` stands among `classes`, or -1."""
    positions: dict[str, int] = {class_key(name): index for index, name in enumerate(classes)}
    exact = {name: index for index, name in enumerate(classes)}
    return np.array([exact.get(name, positions.get(class_key(name), -1)) for name in names], dtype=np.int64)
