"""VisDrone DET: rows of `left,top,width,height,score,class,truncation,occlusion`, for labels and results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import class_positions
from skyspeck.datasets.formats.files import read_lines
from skyspeck.datasets.formats.labels import IGNORED, UNSCORED, Label, Labels, numbers, quoted

CLASSES = (
    *("pedestrian", "people", "bicycle", "car", "van"),
    *("truck", "tricycle", "awning-tricycle", "bus", "motor"),
)
_NAMES: dict[float, str] = dict(enumerate((IGNORED, *CLASSES, UNSCORED)))


def class_numbers(classes: Sequence[str]) -> np.ndarray:
    """VisDrone's number for each of a model's classes, or 0 where it has none."""
    known = class_positions(classes, CLASSES) + 1
    if not known.any():
        raise SkyspeckError(f"the model has none of the visdrone format's classes: {', '.join(CLASSES)}")
    return known


def read_visdrone(path: Path) -> Labels:
    return Labels(path).parsed(read_lines(path), _label)


def _label(line: str) -> Label | None:
    # Spreadsheets save with semicolons, tabs or quotes, and the official files have trailing commas.
    separator = ";" if ";" in line else "," if "," in line else None
    fields = line.replace('"', "").rstrip(",; \t").split(separator)
    if fields == [""]:
        return None
    if not 6 <= len(fields) <= 8:
        raise ValueError(
            f"expected left,top,width,height,score,class,truncation,occlusion, not {quoted(line)}"
        )
    left, top, width, height, score, number = numbers(fields[:6])
    if number not in _NAMES:
        raise ValueError(f"class {number:g} is not one of VisDrone's 0 to 11")
    return Label((left, top, left + width, top + height), _NAMES[number], score == 0, score)
