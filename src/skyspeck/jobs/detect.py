"""From photos, rasters and videos to a table of what is in them."""

import itertools
import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.interruption import interruption
from skyspeck.core.progress import Progress, silent
from skyspeck.detection.detector import Detector
from skyspeck.geo.overrides import Overrides
from skyspeck.jobs.detect_folder import JOURNAL, clear_for_new_job, sole_job
from skyspeck.jobs.detect_stills import read_stills
from skyspeck.jobs.detect_videos import SPOOLS, Clip, ClipReader, clips_of
from skyspeck.jobs.saving import results_folder
from skyspeck.jobs.watching import require_one_video
from skyspeck.media.photo import PHOTO_SUFFIXES
from skyspeck.media.sources import Source, find_sources, split_streams, without_terrain
from skyspeck.media.video import VIDEO_SUFFIXES, Excerpt, is_video
from skyspeck.output.detect_files import (
    DRAWINGS,
    Picture,
    checked_formats,
    result_names,
    write_results,
)
from skyspeck.output.journal import Journal, identity_of
from skyspeck.runtime.formats import find_model
from skyspeck.runtime.runner import Runner

log = logging.getLogger(__name__)

GO_ON = "stopped: to go on from here, run the same command with --out %s"


@dataclass(frozen=True)
class DetectResult:
    folder: Path
    images: int  # photos and rasters that were read
    counts: Counter[str]  # of boxes, by class
    failures: list[str]  # a line for each input that was not read, or not to its end
    frames: int = 0  # of videos, that were looked at
    dropped: int = 0  # frames of live sources that were skipped


def detect(
    sources: str | Path | Iterable[str | Path],
    *,
    model: str | Path | Runner = "aerial",
    out: str | Path | None = None,
    format: str | Iterable[str] = (),
    conf: float | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    draw: bool = False,
    device: str = "auto",
    cluster: str | None = None,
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
) -> DetectResult:
    """Find the objects in files, folders, cameras and streams, and write `detections.csv` to `out`.

    Each `format` is written beside it. A video is read from `start` to its end, for `seconds` or to Ctrl-C,
    at frames `interval` seconds apart. A job that was interrupted goes on where it stopped when it is run
    again with the same options and `out`.
    """
    failures: list[str] = []
    stills, clips = _inputs(sources, terrain, failures)
    require_one_video(srt, len(clips))
    excerpt = Excerpt(start, seconds, interval)
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    with ExitStack() as stack:
        if cluster:
            require_extra("ray", "--cluster")
            from skyspeck.detection.cluster import cluster_detector

            detector = stack.enter_context(
                cluster_detector(cluster, model, conf=conf, scale=scale, device=device, classes=classes)
            )
        else:
            detector = Detector(model, conf=conf, scale=scale, device=device, classes=classes)
        class_names = detector.card.classes
        formats = checked_formats(format, class_names)
        weights = identity_of(find_model(model)[0]) if isinstance(model, str | Path) else None
        settings = {
            "model": [detector.card.to_json(), weights],
            "options": [
                detector.conf,
                detector.scale or scale,
                detector.class_ids.tolist(),
                formats,
                draw,
                overrides,
            ],
            "video": [excerpt, srt],
        }
        folder = stack.enter_context(results_folder(out, "detect", (), overwrite))
        stack.enter_context(sole_job(folder))
        journal = Journal(folder / JOURNAL, settings, class_names)
        if not journal:
            clear_for_new_job(folder, (*result_names(formats), *[DRAWINGS] * draw), overwrite)
        for failure in failures:
            log.warning("%s", failure)

        identities = {file: identity_of(file.path) for file in stills}
        inputs = len(stills) + len(clips)
        known = [*identities.values(), *(clip.identity for clip in clips if clip.identity)]
        if done := sum(identity in journal for identity in known):
            log.info("going on with the job in %s: %d of %d done", folder, done, inputs)

        def fail(problem: str) -> None:
            if inputs == 1 and not any(clip.spool for clip in clips):
                raise SkyspeckError(problem)
            log.warning("%s", problem)
            failures.append(problem)

        try:
            read_stills(identities, detector, journal, draw, overrides, fail, progress)
            stop = Event()
            if clips:
                stop = stack.enter_context(interruption())
                reader = ClipReader(detector, journal, draw, excerpt, srt, overrides, fail, progress, stop)
                reader.read(clips)
        except KeyboardInterrupt:
            if journal:
                log.warning(GO_ON, folder)
            raise

        finished = {file: identity for file, identity in identities.items() if identity in journal}
        watched = [clip for clip in clips if clip.spool]
        if not finished and not watched:
            raise SkyspeckError(f"none of the {inputs} inputs could be read")
        counts, pictures = _write(journal, formats, class_names, finished, watched)
        # Ctrl-C is how a stream ends, and what it gave cannot be had again: no later run may replace it.
        streamed = any(clip.identity is None for clip in watched)
        if journal and stop.is_set() and not streamed and not all(clip.reached_end for clip in clips):
            log.warning(GO_ON, folder)
        else:
            journal.path.unlink(missing_ok=True)
            shutil.rmtree(folder / SPOOLS, ignore_errors=True)
    dropped = sum(clip.dropped for clip in clips)
    return DetectResult(folder, len(finished), counts, failures, pictures - len(finished), dropped)


def _inputs(
    sources: str | Path | Iterable[str | Path], terrain: str | Path | None, failures: list[str]
) -> tuple[list[Source], list[Clip]]:
    """The photos and rasters, and the videos. A terrain model may lie among them, and is neither."""
    paths, streams = split_streams(sources)
    try:
        files = find_sources(paths, PHOTO_SUFFIXES | VIDEO_SUFFIXES, failures) if paths or not streams else []
    except SkyspeckError as error:
        if not streams:
            raise
        files = []
        failures.append(str(error))
    if terrain:
        files = without_terrain(files, terrain)
        if not files and not streams:
            raise SkyspeckError("the sources hold nothing but the terrain model")
    videos = [file for file in files if is_video(file.path)]
    return [file for file in files if not is_video(file.path)], clips_of(videos, streams)


def _write(
    journal: Journal,
    formats: Sequence[str],
    classes: tuple[str, ...],
    stills: dict[Source, bytes],
    clips: Sequence[Clip],
) -> tuple[Counter[str], int]:
    located = any(clip.located for clip in clips) or any(
        journal[identity].positions is not None for identity in stills.values()
    )
    pictures = itertools.chain(
        (Picture(str(file.path), file.name, journal[identity]) for file, identity in stills.items()),
        *(clip.pictures(classes) for clip in clips),
    )
    names = [file.name for file in stills]
    return write_results(journal.path.parent, formats, classes, names, pictures, located, bool(clips))
