"""Detections as CSV, written frame by frame."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.files import atomic_path

COLUMNS = ("source", "frame", "x1", "y1", "x2", "y2", "score", "class")
GROUND_COLUMNS = ("lon", "lat", "error_m")
DECIMALS = {"lon": 8, "lat": 8, "error_m": 2}  # 1e-8 degrees is a millimetre
# Where a spreadsheet may see a formula begin: at the start, or past a mark on which it may split the row.
_FORMULA = r"""(?:\A|(?<=[;\t\r\n])){}(?=['" ]*[=+\-@])|\A{}(?=[' ]*[\t\r\n])"""
_BARE, _MARKED = (re.compile(_FORMULA.format(mark, mark)) for mark in ("", "'"))


def text_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula: an apostrophe goes before any that it would."""
    return _BARE.sub("'", text)


def plain_text(cell: str) -> str:
    """The text that `text_cell` was given."""
    return _MARKED.sub("", cell)


class Table:
    """One row for each box: `COLUMNS`, then the `extra` ones."""

    def __init__(self, file: TextIO, extra: Sequence[str] = ()) -> None:
        self.file, self.extra = file, tuple(extra)
        file.write(",".join(COLUMNS + self.extra) + "\n")

    def write(self, source: str, frame: int, found: Detections, **extra: Any) -> None:
        """Each extra is a number, or an array with one for each box. None and NaN leave the cell empty."""
        start = f"{_quoted(source)},{frame}"
        names = [_quoted(name) for name in found.classes]
        ends = (_cells(extra.get(name), DECIMALS.get(name, 4), len(found)) for name in self.extra)
        rows = zip(found.boxes.tolist(), found.scores.tolist(), found.class_ids.tolist(), *ends, strict=True)
        self.file.writelines(
            f"{start},{x1:.2f},{y1:.2f},{x2:.2f},{y2:.2f},{score:.4f},{names[class_id]}{''.join(end)}\n"
            for (x1, y1, x2, y2), score, class_id, *end in rows
        )


@contextmanager
def open_table(path: Path, extra: Sequence[str] = ()) -> Iterator[Table]:
    """A table that takes the name `path` once the block has finished."""
    with (
        atomic_path(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield Table(file, extra)


def _quoted(text: str) -> str:
    """Semicolons and tabs are quoted too, as spreadsheets in many countries split on them."""
    cell = text_cell(text)
    return '"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in ',;"\t\r\n') else cell


def _cells(values: Any, decimals: int, count: int) -> Iterable[str]:
    """A column's cells, each with its comma before it."""
    if values is None:
        return itertools.repeat(",", count)
    column = np.broadcast_to(values, count)
    if column.dtype.kind in "iu":
        return (f",{value}" for value in column.tolist())
    return (f",{value:.{decimals}f}" if value == value else "," for value in column.tolist())
