"""What one image's labels say, and the values that all formats share."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skyspeck.datasets.dataset import Problem

NUMBER_LIMIT = 1e9
MOST_FAULTS = 100  # unreadable labels that are listed for one file

IGNORED = "ignored region"
UNSCORED = "\0others"  # no file can spell this name


class Label(NamedTuple):
    box: Sequence[float]  # xyxy
    name: str
    difficult: bool = False
    score: float | None = None


class Rows(NamedTuple):
    """Labels or results as columns: there may be millions."""

    boxes: np.ndarray  # [N, 4] xyxy
    names: np.ndarray  # [N] of str objects: the classes
    scores: np.ndarray  # [N] NaN where the file gives none
    difficult: np.ndarray  # [N] bool
    crowd: np.ndarray  # [N] bool
    places: np.ndarray  # [N] the line of each, or its number where the format has no useful lines

    @classmethod
    def of(
        cls,
        boxes: ArrayLike,
        names: Sequence[str],
        scores: Any,
        difficult: Any = False,
        crowd: Any = False,
        places: ArrayLike = 0,
    ) -> Rows:
        """Each of the last four is a column, or one value for all."""
        count = len(names)
        return cls(
            np.asarray(boxes, float).reshape(-1, 4),
            np.fromiter(names, object, count),
            np.full(count, np.asarray(scores, float)),
            np.full(count, np.asarray(difficult, bool)),
            np.full(count, np.asarray(crowd, bool)),
            np.full(count, np.asarray(places, int)),
        )

    def take(self, rows: np.ndarray | slice) -> Rows:
        return Rows(*(column[rows] for column in self))

    def grouped(self, keys: Sequence[str]) -> dict[str, Rows]:
        """The rows of each key, in their order."""
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        groups = np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))
        ordered, ends = self.take(np.argsort(groups, kind="stable")), np.bincount(groups).cumsum().tolist()
        spans = itertools.starmap(slice, itertools.pairwise([0, *ends]))
        return dict(zip(numbers, map(ordered.take, spans), strict=True))


NO_ROWS = Rows.of([], [], [])


@dataclass
class Labels:
    file: Path
    rows: Rows = NO_ROWS
    problems: list[Problem] = field(default_factory=list)
    size: Sequence[float] | None = None  # width and height, where the file states them
    fractions: bool = False  # boxes are fractions of the image's sides
    image_id: int | str | None = None
    counted_in: str = ""  # what the rows' places count, where that is not lines

    def parsed[Row](self, rows: Iterable[tuple[int, Row]], parse: Callable[[Row], Label | None]) -> Labels:
        """Takes each row's label. A row on which `parse` raises ValueError becomes a fatal problem."""
        labels = []
        for place, row in rows:
            try:
                if label := parse(row):
                    labels.append((*label, place))
            except ValueError as error:
                self.report("unreadable label", place, str(error), "fatal")
                if len(self.problems) == MOST_FAULTS:
                    break
        if labels:
            boxes, names, difficult, scores, places = zip(*labels, strict=True)
            self.rows = Rows.of(boxes, names, scores, difficult=difficult, places=places)
        return self

    def report(
        self, kind: str, place: int | None, detail: str, effect: Literal["noted", "lost", "fatal"] = "noted"
    ) -> None:
        if self.counted_in and place is not None:
            place, detail = None, f"{self.counted_in} {place}: {detail}"
        self.problems.append(Problem(kind, self.file, place, detail, effect))


def numbers(fields: Sequence[Any]) -> list[float]:
    """Finite numbers of a sane size, or a ValueError that quotes the first field that is none."""
    try:
        values = list(map(float, fields))
        if sum(map(abs, values)) < NUMBER_LIMIT:
            return values
    except ValueError, TypeError, OverflowError:
        pass
    if len(fields) == 1:
        raise ValueError(f"{quoted(fields[0])} is not a usable number")
    return [numbers([each])[0] for each in fields]


def flag(value: Any) -> bool:
    """A mark such as `difficult`, in the ways that tools write it."""
    word = str(value).strip().lower()
    if word in ("0", "", "none", "false", "no", "unspecified"):
        return False
    return word in ("true", "yes") or numbers([value])[0] != 0


def bounds(points: Sequence[float]) -> list[float]:
    """The box around x, y, x, y..."""
    xs, ys = points[0::2], points[1::2]
    return [min(xs), min(ys), max(xs), max(ys)]


def quoted(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
