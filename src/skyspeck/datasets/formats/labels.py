"""What one image's labels say, and the reading that all formats share."""

import gc
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Problem

Row = TypeVar("Row")
Place = int | str | None  # a line, or words such as "annotation 7" where the format has no useful lines

MEGABYTE = 1 << 20
LABEL_FILE_LIMIT = 32 * MEGABYTE  # one image's labels; DOTA's largest are about 1 MB
INDEX_FILE_LIMIT = 1024 * MEGABYTE  # a whole data set's; COCO's own is 450 MB
NUMBER_LIMIT = 1e9

IGNORED = "ignored region"
UNSCORED = "\0others"  # no file can spell this name


class Label(NamedTuple):
    box: Sequence[float]  # xyxy
    name: str
    difficult: bool = False
    crowd: bool = False
    score: float | None = None


@dataclass
class Labels:
    file: Path
    rows: list[Label] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    size: Sequence[float] | None = None  # width and height, where the file states them
    fractions: bool = False  # boxes are fractions of the image's sides
    image_id: int | str | None = None

    def extend(self, rows: Iterable[tuple[Place, Row]], parse: Callable[[Row], Label | None]) -> "Labels":
        """Adds each row's label. A row on which `parse` raises ValueError becomes a fatal problem."""
        for place, row in rows:
            try:
                if label := parse(row):
                    self.rows.append(label)
                    self.places.append(place)
            except ValueError as error:
                self.report("unreadable label", place, str(error), "fatal")
        return self

    def boxes(self) -> np.ndarray:
        return np.array([row.box for row in self.rows], float).reshape(-1, 4)

    def report(
        self, kind: str, place: Place, detail: str, effect: Literal["noted", "lost", "fatal"] = "noted"
    ) -> None:
        line, detail = (None, f"{place}: {detail}") if isinstance(place, str) else (place, detail)
        self.problems.append(Problem(kind, self.file, line, detail, effect))


class UnreadableFile(SkyspeckError):
    def __init__(self, file: Path, line: int | None, cause: str) -> None:
        self.problem = Problem("unreadable file", file, line, " ".join(cause.split()), "fatal")
        super().__init__(str(self.problem))


@contextmanager
def uncollected() -> Iterator[None]:
    """Parsing makes millions of small objects and no cycles; looking for cycles would double its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def read_bytes(path: Path, limit: int = LABEL_FILE_LIMIT) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise UnreadableFile(path, None, f"it is over the limit of {limit // MEGABYTE} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(path, None, error.strerror or str(error)) from error


def read_text(path: Path, limit: int = LABEL_FILE_LIMIT) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(path, line, "it is not UTF-8 text: save it again as UTF-8") from error


def read_lines(path: Path, comments: bool = True, limit: int = LABEL_FILE_LIMIT) -> list[tuple[int, str]]:
    """Each line that holds something, stripped, with its number."""
    lines = enumerate(map(str.strip, read_text(path, limit).splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not (comments and line[:2] in ("#", "# "))]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, INDEX_FILE_LIMIT))
    except json.JSONDecodeError as error:
        raise UnreadableFile(path, error.lineno, f"not JSON at column {error.colno}: {error.msg}") from error
    except UnicodeDecodeError as error:
        raise UnreadableFile(path, None, "it is not UTF-8 text: save it again as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(path, None, f"not usable JSON: {error}") from error


def numbers(fields: Sequence[Any]) -> list[float]:
    """Finite numbers of a sane size, or a ValueError that quotes the first field that is none."""
    try:
        values = list(map(float, fields))
        if sum(map(abs, values)) < NUMBER_LIMIT:
            return values
    except (ValueError, TypeError, OverflowError):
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
