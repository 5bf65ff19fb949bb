"""The files that `detect` leaves: the table, and each further format that was asked for."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.sources import Source
from skyspeck.output.gis import gis_writer
from skyspeck.output.journal import Entry
from skyspeck.output.results import RESULT_FORMATS, check_result_format, result_writer
from skyspeck.output.table import GROUND_COLUMNS, open_table

log = logging.getLogger(__name__)

GIS_FORMATS = ("geojson", "gpkg")
BOX_COLUMNS = ("x1", "y1", "x2", "y2")
GIS_FIELDS = {
    "source": str,
    "class": str,
    "score": float,
    "error_m": float,
    **dict.fromkeys(BOX_COLUMNS, float),
}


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


def write_results(
    folder: Path,
    formats: Sequence[str],
    classes: tuple[str, ...],
    sources: Sequence[Source],
    entries: Iterable[Entry],
    located: bool,
) -> Counter[str]:
    """Write an entry for each source, and count the boxes by class. `located` adds the ground columns."""
    counts: Counter[str] = Counter()
    unplaced: Counter[str] = Counter()
    names = [source.name for source in sources]
    with ExitStack() as files:
        table = files.enter_context(open_table(folder / "detections.csv", GROUND_COLUMNS if located else ()))
        benchmarks = [
            files.enter_context(result_writer(name, folder, classes, names))
            for name in formats
            if name in RESULT_FORMATS
        ]
        layers = [
            files.enter_context(gis_writer(folder / f"detections.{name}", GIS_FIELDS))
            for name in formats
            if name in GIS_FORMATS
        ]
        for source, entry in zip(sources, entries, strict=True):
            found, path = entry.found, str(source.path)
            ground = (
                {} if entry.positions is None else dict(zip(GROUND_COLUMNS, entry.positions.T, strict=True))
            )
            table.write(path, 0, found, **ground)
            for write in benchmarks:
                write(source.name, entry.width, entry.height, found)
            if entry.positions is not None:
                for add in layers:
                    columns = {"source": path, "class": found.labels, "score": found.scores, **ground}
                    add(entry.positions[:, :2], columns | dict(zip(BOX_COLUMNS, found.boxes.T, strict=True)))
            if entry.unplaced and (layers or ground):
                unplaced[entry.unplaced] += 1
            counts += found.counts()
    for reason, images in unplaced.items():
        log.warning("boxes without a ground position in %d of %d images: %s", images, len(sources), reason)
    return counts
