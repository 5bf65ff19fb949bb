"""DOTA: rows of four corners, a class and a difficult flag. The box is the upright one around the corners."""

from pathlib import Path

from skyspeck.datasets.formats.labels import Label, Labels, bounds, flag, numbers, quoted, read_lines

HEADERS = ("imagesource", "gsd", "acquisition")


def read_dota(path: Path) -> Labels:
    return Labels(path).extend(read_lines(path), _label)


def _label(line: str) -> Label | None:
    if line.lower().startswith(HEADERS):
        return None
    fields = line.split()
    if len(fields) < 9:
        raise ValueError(f"expected x1 y1 x2 y2 x3 y3 x4 y4 class difficult, not {quoted(line)}")
    flagged = len(fields) > 9 and not fields[-1].strip("0123456789.")
    name = " ".join(fields[8 : -1 if flagged else None])
    if not name.strip("0123456789.-") and not flagged:
        raise ValueError(f"a class name is missing from {quoted(line)}")
    return Label(bounds(numbers(fields[:8])), name, flagged and flag(fields[-1]))
