"""What `track` writes: a draft and the drawn video as frames come, and the tables at the end."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np

from skyspeck.core.progress import Progress
from skyspeck.jobs.following import Following, TrackedFrame
from skyspeck.jobs.watching import painter, shortfall
from skyspeck.media.video import DamagedVideo
from skyspeck.output.mot import mot_writer
from skyspeck.output.table import GROUND_COLUMNS, Table, open_table
from skyspeck.output.trails import TrailPainter
from skyspeck.tracking.ledger import Entry, Ledger

logger = logging.getLogger(__name__)

TABLE, DRAFT = "tracks.csv", "tracks.unfinished.csv"
TRACK_COLUMNS = ("time", "track")


@dataclass(frozen=True, eq=False)
class Record:
    """What is left of a sequence that has been followed."""

    name: str  # for its own files
    source: str
    ledger: Path
    objects: dict[int, tuple[int, int]]
    located: bool
    counts: Counter[str]
    frames: int
    dropped: int
    problem: str | None


def drawing_names(names: Sequence[str]) -> dict[str, str]:
    return {name: "tracks.mp4" if len(names) == 1 else f"tracks/{name}.mp4" for name in names}


def text_name(form: str, name: str) -> str:
    return f"{form}/{name}.txt"


@contextmanager
def open_draft(path: Path) -> Iterator[Table]:
    """A table that grows in place, so that it outlives a kill. An error leaves it too, if it has rows."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table, heading = Table(file, GROUND_COLUMNS + TRACK_COLUMNS), file.tell()
        try:
            yield table
        except BaseException:
            if os.fstat(file.fileno()).st_size > heading:
                logger.warning("the rows so far are in %s", path)
            else:
                file.close()
                path.unlink()
            raise
    path.unlink()


def record(
    name: str,
    run: Following,
    ledger_path: Path,
    draft: Table,
    drawing: Path | None,
    stop: Event,
    progress: Progress,
) -> Record:
    """Follow a sequence to its end, or to `stop`."""
    video, frames, damage = run.video, 0, None
    with ledger_path.open("wb") as file, ExitStack() as stack:
        ledger = Ledger(file, run.classes)
        paint = painter(drawing, video.rate, _with_trails(), stack) if drawing else None
        try:
            for step in stack.enter_context(closing(run.steps(stop))):
                frame, frames = step.frame, frames + 1
                ledger.add(frame.index, frame.time, step.sighted, step.positions)
                shown = Entry(frame.index, frame.time, frame.found, frame.ids, frame.positions)
                _write(draft, video.name, shown)
                draft.file.flush()
                if paint:
                    paint(frame)
                progress(f"tracking {name}: {frame.counts.total():,} objects", frames, video.length)
        except DamagedVideo as error:
            damage = error
    problem = shortfall(video, frames, damage, stop)
    return Record(
        name,
        video.name,
        ledger_path,
        run.objects(),
        run.located,
        run.counts(),
        frames,
        video.dropped,
        problem,
    )


def write_tables(
    folder: Path,
    records: Sequence[Record],
    classes: tuple[str, ...],
    forms: Sequence[str],
    progress: Progress,
) -> None:
    columns = GROUND_COLUMNS * any(each.located for each in records) + TRACK_COLUMNS
    with open_table(folder / TABLE, columns) as table:
        for each in records:
            with each.ledger.open("rb") as file, ExitStack() as stack:
                texts = (mot_writer(folder / text_name(form, each.name), form, classes) for form in forms)
                writers = list(map(stack.enter_context, texts))
                for done, entry in enumerate(Ledger(file, classes).entries(each.objects), 1):
                    _write(table, each.source, entry)
                    for write in writers:
                        write(entry.frame, entry.found, entry.ids)
                    progress(f"writing {each.name}", done, each.frames)


def _write(table: Table, source: str, entry: Entry) -> None:
    ground = dict(zip(GROUND_COLUMNS, entry.positions.T, strict=True))
    table.write(source, entry.frame, entry.found, time=entry.time, track=entry.ids, **ground)


def _with_trails() -> Callable[[TrackedFrame], np.ndarray]:
    trails = TrailPainter()
    return lambda frame: trails(frame.pixels, frame.time, frame.found, frame.ids, frame.motion, frame.counts)
