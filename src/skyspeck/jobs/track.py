"""Following the objects of videos, and counting each once."""

import logging
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.interruption import interruption
from skyspeck.core.progress import Progress, silent
from skyspeck.geo.overrides import Overrides
from skyspeck.jobs import track_files as files
from skyspeck.jobs.following import Follower, Following, TrackedFrame
from skyspeck.jobs.saving import results_folder
from skyspeck.jobs.track_sources import find_sequences
from skyspeck.jobs.watching import require_one_video
from skyspeck.media.video import Excerpt, open_video
from skyspeck.media.video.frames import USUAL_RATE
from skyspeck.output.mot import class_numbers
from skyspeck.runtime.runner import Runner

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrackResult:
    folder: Path
    counts: Counter[str]  # of distinct objects, by class
    frames: int  # that were looked at
    dropped: int  # frames of a live source that were skipped
    problem: str | None  # why a source was not tracked to its end; a line for each
    sources: dict[str, Counter[str]]  # each source's own counts


def track_frames(
    source: str | Path,
    *,
    model: str | Path | Runner = "aerial",
    conf: float | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    device: str = "auto",
    fps: float = USUAL_RATE,
    start: float = 0.0,
    seconds: float | None = None,
    interval: float = 0.0,
    srt: str | Path | None = None,
    height: float | None = None,
    pitch: float | None = None,
    yaw: float | None = None,
    fov: float | None = None,
    terrain: str | Path | None = None,
    takeoff: float | None = None,
) -> Generator[TrackedFrame]:
    """Each frame of a video file, folder of frames, camera or stream, with its objects, as it comes.

    A live source gives its newest frame whenever the next is asked for. A damaged file gives its readable
    frames and then raises `SkyspeckError`. Nothing is written.
    """
    excerpt = Excerpt(start, seconds, interval)
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    follower = Follower(model, conf, classes, scale, device)
    with closing(Following(follower, open_video(source, excerpt, fps), srt, overrides).steps()) as steps:
        for step in steps:
            yield step.frame


def track(
    source: str | Path | Iterable[str | Path],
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
    start: float = 0.0,
    seconds: float | None = None,
    interval: float = 0.0,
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
    """Track each source to its end, to `seconds` or to Ctrl-C, and write `tracks.csv` to `out`.

    `draw` adds `tracks.mp4`, or `tracks/NAME.mp4`; `format` adds `mot/NAME.txt` or `visdrone/NAME.txt`.
    """
    if draw:
        require_extra("video", "--draw")
    excerpt = Excerpt(start, seconds, interval)
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    sequences = find_sequences(source)
    require_one_video(srt, len(sequences))
    follower = Follower(model, conf, classes, scale, device)
    forms = list(dict.fromkeys([format] if isinstance(format, str) else format))
    for form in forms:
        class_numbers(form, follower.card.classes)  # refuses a format before the work, not after it
    drawings = files.drawing_names(list(sequences)) if draw else {}
    texts = (files.text_name(form, name) for form in forms for name in sequences)
    results = (files.TABLE, files.DRAFT, *texts, *drawings.values())

    records: list[files.Record] = []
    problems: list[str] = []
    last_id = 0
    with (
        results_folder(out, "track", results, overwrite) as folder,
        interruption() as stop,
        TemporaryDirectory(prefix=".partial-", dir=folder) as ledgers,
        files.open_draft(folder / files.DRAFT) as draft,
    ):
        for number, (name, sequence) in enumerate(sequences.items()):
            try:
                if stop.is_set():
                    raise SkyspeckError(f"stopped before {sequence}")
                run = Following(follower, open_video(sequence, excerpt, fps), srt, overrides, last_id)
                ledger, drawing = Path(ledgers, str(number)), folder / drawings[name] if draw else None
                records.append(files.record(name, run, ledger, draft, drawing, stop, progress))
                last_id = max((id for id, _ in records[-1].objects.values()), default=last_id)
                problem = records[-1].problem
            except SkyspeckError as error:
                if not records and number == len(sequences) - 1:
                    raise
                problem = str(error)
            if problem:
                logger.warning("%s", problem)
                problems.append(problem)
        files.write_tables(folder, records, follower.card.classes, forms, progress)
    return TrackResult(
        folder,
        counts=sum((each.counts for each in records), Counter[str]()),
        frames=sum(each.frames for each in records),
        dropped=sum(each.dropped for each in records),
        problem="\n".join(problems) or None,
        sources={each.source: each.counts for each in records},
    )
