"""Tracks as the tracking benchmarks take them: a text file for each sequence, with frames counted from 1."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from skyspeck.core.boxes import sizes
from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import atomic_path
from skyspeck.datasets.formats import visdrone


def class_numbers(form: str, classes: tuple[str, ...]) -> np.ndarray:
    """What the format writes for each class; 0 for one that it leaves out."""
    if form == "mot":
        return np.full(len(classes), -1)  # MOTChallenge results have no class
    if form != "visdrone":
        raise SkyspeckError(f"--format for tracks is mot or visdrone, not {form}")
    return visdrone.class_numbers(classes)


@contextmanager
def mot_writer(
    path: Path, form: str, classes: tuple[str, ...]
) -> Iterator[Callable[[int, Detections, np.ndarray], None]]:
    """Gives `write(frame, found, ids)`, for rows of `frame,id,left,top,width,height,score,class,-1,-1`."""
    numbers = class_numbers(form, classes)
    origin = 1 if form == "mot" else 0  # MOTChallenge counts pixels from 1, too

    def write(frame: int, found: Detections, ids: np.ndarray) -> None:
        columns = ids, found.boxes[:, :2] + origin, sizes(found.boxes), found.scores, numbers[found.class_ids]
        file.writelines(
            f"{frame + 1},{track:.0f},{x:.2f},{y:.2f},{wide:.2f},{tall:.2f},{score:.4f},{number:.0f},-1,-1\n"
            for track, x, y, wide, tall, score, number in np.column_stack(columns).tolist()
            if number
        )

    with atomic_path(path) as scratch, scratch.open("w", encoding="ascii", newline="") as file:
        yield write
