"""The one dataset type, whichever format the labels came in."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from skyspeck.core.errors import SkyspeckError

EVERY_CLASS = -1  # the class of an ignored region that may hide anything

SIZE_BANDS = {"<8": (0, 8), "8-16": (8, 16), "16-32": (16, 32), "32-96": (32, 96), "96+": (96, np.inf)}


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

    @property
    def failures(self) -> list[Problem]:
        """The problems that cost an image."""
        return [problem for problem in self.problems if problem.effect == "lost"]

    def evenly(self, most: int) -> Dataset:
        """At most so many samples, evenly spaced."""
        rows = np.linspace(0, len(self.samples) - 1, min(most, len(self.samples))).astype(int)
        return replace(self, samples=tuple(self.samples[row] for row in rows))

    def class_counts(self) -> dict[str, int]:
        """How many objects each class has."""
        ids = np.concatenate([np.zeros(0, int), *(sample.class_ids for sample in self.samples)])
        return dict(zip(self.classes, np.bincount(ids, minlength=len(self.classes)).tolist(), strict=True))


def within(sizes: np.ndarray, band: tuple[float, float]) -> np.ndarray:
    return (sizes >= band[0]) & (sizes < band[1])


def plain_name(name: str) -> str:
    """With ordinary spaces, and without the control characters that XML and terminals cannot take."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", unicodedata.normalize("NFC", name)).split())


def class_key(name: str) -> str:
    """Two names mean one class if they differ only in letter case, spaces, hyphens or underscores."""
    return re.sub(r"(?<=\S)[\s_-]+(?=\S)", " ", plain_name(name).casefold())


def class_positions(names: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """Where each of `names` stands among `classes`, or -1."""
    positions: dict[str, int] = {class_key(name): index for index, name in enumerate(classes)}
    exact = {name: index for index, name in enumerate(classes)}
    return np.array([exact.get(name, positions.get(class_key(name), -1)) for name in names], dtype=np.int64)


def chosen_classes(
    wanted: str | Iterable[str] | None, classes: tuple[str, ...], owner: str = "the model"
) -> np.ndarray:
    """The positions among `classes` of a list of names, or of "A,B". None stands for all."""
    if wanted is None:
        return np.arange(len(classes))
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in classes else wanted.split(",")
    names = [name.strip() for name in wanted if name.strip()] or [""]
    positions = class_positions(names, classes)
    if unknown := [repr(name) for name, position in zip(names, positions, strict=True) if position < 0]:
        raise SkyspeckError(f"{owner} has no class {', '.join(unknown)}: it knows {', '.join(classes)}")
    return np.unique(positions)
