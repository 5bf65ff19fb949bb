"""DOTA: rows of four corners, a class and a difficult flag. The box is the upright one around the corners."""

import itertools
from pathlib import Path

from skyspeck.datasets.formats.files import read_lines
from skyspeck.datasets.formats.labels import Label, Labels, bounds, flag, numbers, quoted

HEADERS = ("imagesource", "gsd", "acquisition")


def read_dota(path: Path) -> Labels:
    return Labels(path).parsed(read_lines(path), _label)


def _label(line: str) -> Label | None:
    if line.lower().startswith(HEADERS):
        return None
    fields = line.split()
    words = list(itertools.takewhile(lambda field: field.strip("0123456789.-"), fields[8:]))
    flags = fields[8 + len(words) :]
    if not words or len(flags) > 1:
        raise ValueError(f"expected four corners, a class name and a difficult flag, not {quoted(line)}")
    return Label(bounds(numbers(fields[:8])), " ".join(words), any(map(flag, flags)))
