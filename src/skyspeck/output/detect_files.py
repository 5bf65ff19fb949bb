"""The files that `detect` leaves: the table, and each further format that was asked for."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.sources import RESULTS_MARK
from skyspeck.output.gis import gis_writer
from skyspeck.output.journal import Entry
from skyspeck.output.results import RESULT_FORMATS, check_result_format, result_writer
from skyspeck.output.table import GROUND_COLUMNS, open_table

log = logging.getLogger(__name__)

DRAWINGS = "drawn"
GIS_FORMATS = ("geojson", "gpkg")
BOX_COLUMNS = ("x1", "y1", "x2", "y2")
GIS_FIELDS = {
    "source": str,
    "class": str,
    "score": float,
    "error_m": float,
    **dict.fromkeys(BOX_COLUMNS, float),
}


class Picture(NamedTuple):
    """The results of a photo, a raster or one frame of a video."""

    source: str  # as the user gave it, less any secret
    name: str  # for its own files in the benchmarks' formats
    entry: Entry
    frame: int = 0
    time: float | None = None


def checked_formats(formats: str | Iterable[str], classes: Sequence[str]) -> list[str]:
    """The further formats, from a list of names or "A,B"."""
    text = formats if isinstance(formats, str) else ",".join(formats)
    asked = set(text.lower().replace(",", " ").split()) - {"csv"}
    known = (*RESULT_FORMATS, *GIS_FORMATS)
    if unknown := asked.difference(known):
        raise SkyspeckError(f"there is no --format {min(unknown)}: choose from {', '.join(known)}")
    for name in asked.intersection(RESULT_FORMATS):
        check_result_format(name, classes)
    return sorted(asked)


def result_names(formats: Sequence[str]) -> list[str]:
    return [name if name in RESULT_FORMATS else f"detections.{name}" for name in ("csv", *formats)]


def drawing_path(folder: Path, name: str, suffix: str) -> Path:
    """Where the source `name` is drawn: in a folder that later searches for sources pass over."""
    (folder / DRAWINGS).mkdir(parents=True, exist_ok=True)
    (folder / DRAWINGS / RESULTS_MARK).touch()
    return (folder / DRAWINGS / name).with_suffix(suffix)


def write_results(
    folder: Path,
    formats: Sequence[str],
    classes: tuple[str, ...],
    names: Sequence[str],
    pictures: Iterable[Picture],
    located: bool,
    timed: bool,
) -> tuple[Counter[str], int]:
    """Write each picture. Gives the count of boxes by class, and that of pictures.

    `names` are those of the photos and rasters. `located` adds the ground columns, and `timed` a video's.
    """
    counts: Counter[str] = Counter()
    unplaced: Counter[str] = Counter()
    extra = (*(GROUND_COLUMNS if located else ()), *["time"] * timed)
    fields = GIS_FIELDS | ({"frame": int, "time": float} if timed else {})
    written = 0
    with ExitStack() as files:
        table = files.enter_context(open_table(folder / "detections.csv", extra))
        benchmarks = [
            files.enter_context(result_writer(name, folder, classes, names))
            for name in formats
            if name in RESULT_FORMATS
        ]
        layers = [
            files.enter_context(gis_writer(folder / f"detections.{name}", fields))
            for name in formats
            if name in GIS_FORMATS
        ]
        for source, name, entry, frame, time in pictures:
            found = entry.found
            ground = (
                {} if entry.positions is None else dict(zip(GROUND_COLUMNS, entry.positions.T, strict=True))
            )
            table.write(source, frame, found, time=time, **ground)
            for write in benchmarks:
                write(name, entry.width, entry.height, found)
            if entry.positions is not None:
                for add in layers:
                    columns = {"source": source, "class": found.labels, "score": found.scores, **ground}
                    columns |= dict(zip(BOX_COLUMNS, found.boxes.T, strict=True), frame=frame, time=time)
                    add(entry.positions[:, :2], columns)
            if entry.unplaced and (layers or ground):
                unplaced[entry.unplaced] += 1
            counts += found.counts()
            written += 1
    for reason, images in unplaced.items():
        log.warning("boxes without a ground position in %d of %d images: %s", images, written, reason)
    return counts, written
