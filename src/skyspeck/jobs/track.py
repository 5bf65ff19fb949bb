"""Following the objects of a video, and counting each once."""

import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skyspeck.core.errors import require_extra
from skyspeck.core.files import output_folder
from skyspeck.core.interruption import interruption
from skyspeck.core.progress import Progress, silent
from skyspeck.geo.overrides import Overrides
from skyspeck.jobs.following import Following, TrackedFrame
from skyspeck.jobs.watching import painter, shortfall
from skyspeck.media.video import DamagedVideo
from skyspeck.media.video.frames import USUAL_RATE
from skyspeck.output.mot import class_numbers, mot_writer
from skyspeck.output.table import GROUND_COLUMNS, open_table
from skyspeck.output.trails import TrailPainter
from skyspeck.runtime.runner import Runner
from skyspeck.tracking.ledger import Ledger

logger = logging.getLogger(__name__)

TABLE, VIDEO = "tracks.csv", "tracks.mp4"


@dataclass(frozen=True)
class TrackResult:
    folder: Path
    counts: Counter[str]  # of distinct objects, by class
    frames: int  # that were looked at
    dropped: int  # frames of a live source that were skipped
    problem: str | None  # why part of a file was not tracked

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "folder": str(self.folder)}


def track_frames(
    source: str | Path,
    *,
    model: str | Path | Runner = "aerial",
    conf: float | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    device: str = "auto",
    fps: float = USUAL_RATE,
    seconds: float | None = None,
    srt: str | Path | None = None,
    height: float | None = None,
    pitch: float | None = None,
    yaw: float | None = None,
    fov: float | None = None,
    terrain: str | Path | None = None,
    takeoff: float | None = None,
) -> Generator[TrackedFrame, None, None]:
    """Each frame of a video file, folder of frames, camera or stream, with its objects, as it comes.

    A live source gives its newest frame whenever the next is asked for. A damaged file gives its readable
    frames and then raises `SkyspeckError`. Nothing is written.
    """
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    run = Following(source, model, conf, classes, scale, device, fps, seconds, srt, overrides)
    with closing(run.steps()) as steps:
        for step in steps:
            yield step.frame


def track(
    source: str | Path,
    *,
    model: str | Path | Runner = "aerial",
    out: str | Path | None = None,
    format: str | Iterable[str] = (),
    conf: float | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    draw: bool = False,
    device: str = "auto",
    fps: float = USUAL_RATE,
    seconds: float | None = None,
    overwrite: bool = False,
    srt: str | Path | None = None,
    height: float | None = None,
    pitch: float | None = None,
    yaw: float | None = None,
    fov: float | None = None,
    terrain: str | Path | None = None,
    takeoff: float | None = None,
    progress: Progress = silent,
) -> TrackResult:
    """Track a source to its end, to `seconds` or to Ctrl-C, and write `tracks.csv` to `out`.

    `draw` adds `tracks.mp4`; `format` adds `mot/NAME.txt` or `visdrone/NAME.txt`.
    """
    if draw:
        require_extra("video", "--draw")
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    run = Following(source, model, conf, classes, scale, device, fps, seconds, srt, overrides)
    video = run.video
    stem = "stream" if video.live else Path(video.name).resolve().stem
    texts = {form: f"{form}/{stem}.txt" for form in ([format] if isinstance(format, str) else format)}
    for form in texts:
        class_numbers(form, run.classes)  # refuses a format before the work, not after it
    folder = output_folder(out, "track", (TABLE, *texts.values(), *[VIDEO] * draw), overwrite)
    folder.mkdir(parents=True, exist_ok=True)

    frames, damage = 0, None
    with interruption() as stop, tempfile.TemporaryFile(dir=folder) as spool, ExitStack() as stack:
        ledger = Ledger(spool, run.classes)
        paint = painter(folder / VIDEO, video.rate, _with_trails(), stack) if draw else None
        try:
            for step in stack.enter_context(closing(run.steps(stop))):
                ledger.add(step.frame.index, step.frame.time, step.sighted, step.positions)
                if paint:
                    paint(step.frame)
                frames += 1
                progress(f"tracking: {step.frame.counts.total():,} objects", frames, video.length)
        except DamagedVideo as error:
            damage = error
        if problem := shortfall(video, frames, damage, stop):
            logger.warning("%s", problem)
        _write_tables(run, ledger, folder, texts, lambda done: progress("writing", done, frames))
    return TrackResult(folder, run.counts(), frames, video.dropped, problem)


def _with_trails() -> Callable[[TrackedFrame], np.ndarray]:
    trails = TrailPainter()
    return lambda frame: trails(frame.pixels, frame.time, frame.found, frame.ids, frame.motion, frame.counts)


def _write_tables(
    run: Following, ledger: Ledger, folder: Path, texts: dict[str, str], reached: Callable[[int], None]
) -> None:
    objects = {serial: verdict for serial, verdict in run.tracker.objects.items() if verdict[1] in run.wanted}
    columns = (*(GROUND_COLUMNS if run.telemetry else ()), "time", "track")
    with open_table(folder / TABLE, columns) as table, ExitStack() as stack:
        writers = [stack.enter_context(mot_writer(folder / texts[form], form, run.classes)) for form in texts]
        for done, entry in enumerate(ledger.entries(objects), 1):
            ground = dict(zip(GROUND_COLUMNS, entry.positions.T, strict=True))
            table.write(run.video.name, entry.frame, entry.found, time=entry.time, track=entry.ids, **ground)
            for write in writers:
                write(entry.frame, entry.found, entry.ids)
            reached(done)
