"""From photos and rasters to a table of what is in them."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from skyspeck.core.boxes import centres
from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.files import output_folder
from skyspeck.core.overlap import behind
from skyspeck.core.progress import Progress, silent
from skyspeck.detection.detector import Detector, Outcome
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import box_positions
from skyspeck.media.frame import is_raster, open_frame
from skyspeck.media.photo import save_photo
from skyspeck.media.photo_pose import read_pose
from skyspeck.media.sources import RESULTS_MARK, Source, find_sources
from skyspeck.media.video import is_video
from skyspeck.output.detect_files import checked_formats, result_names, write_results
from skyspeck.output.drawing import draw as draw_boxes
from skyspeck.output.journal import Entry, Journal, identity_of
from skyspeck.runtime.formats import find_model
from skyspeck.runtime.runner import Runner

log = logging.getLogger(__name__)

JOURNAL = ".unfinished"
DRAWINGS = "drawn"
LARGEST_DRAWING = 8192  # pixels a side


@dataclass(frozen=True)
class DetectResult:
    folder: Path
    images: int  # that were read
    counts: Counter[str]  # of boxes, by class
    failures: list[str]  # a line for each input that was not read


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
    overwrite: bool = False,
    height: float | None = None,
    pitch: float | None = None,
    yaw: float | None = None,
    fov: float | None = None,
    terrain: str | Path | None = None,
    takeoff: float | None = None,
    progress: Progress = silent,
) -> DetectResult:
    """Find the objects in files and folders, and write `detections.csv` and each further `format` to `out`.

    A job that was interrupted goes on where it stopped when it is run again with the same options and `out`.
    """
    failures: list[str] = []
    files = find_sources(sources, problems=failures)
    if all(is_video(str(file.path)) for file in files):
        raise SkyspeckError(f"{files[0].path} is a video: use skyspeck track")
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
        formats = checked_formats(format, detector.card.classes)
        weights = identity_of(find_model(model)[0]) if isinstance(model, str | Path) else None
        settings = {
            "model": [detector.card.to_json(), weights],
            "options": [detector.conf, detector.scale, detector.class_ids.tolist(), formats, draw, overrides],
        }
        folder = output_folder(out, "detect", ())
        journal = Journal(folder / JOURNAL, settings, detector.card.classes)
        if not journal:
            _claim(folder, (*result_names(formats), *[DRAWINGS] * draw), overwrite)
        for failure in failures:
            log.warning("%s", failure)

        identities = {file: identity_of(file.path) for file in files}
        waiting = [file for file in files if identities[file] not in journal]
        if len(waiting) < len(files):
            log.info(
                "going on with the job in %s: %d of %d done", folder, len(files) - len(waiting), len(files)
            )

        def finish(outcome: Outcome) -> None:
            if draw:
                _save_drawing(outcome, folder / DRAWINGS)
            journal.add(identities[outcome.source], _placed(outcome, overrides))

        outcomes = stack.enter_context(closing(detector.stream(waiting, progress)))
        try:
            with behind(finish) as finish_later:
                for done, outcome in enumerate(outcomes, len(files) - len(waiting) + 1):
                    if outcome.error is None:
                        finish_later(outcome)
                    elif len(files) == 1:
                        raise SkyspeckError(outcome.error)
                    else:
                        log.warning("%s", outcome.error)
                        failures.append(outcome.error)
                    progress("detecting", done, len(files))
        except KeyboardInterrupt:
            if journal:
                log.warning("stopped: to go on from here, run the same command with --out %s", folder)
            raise

    finished = [file for file in files if identities[file] in journal]
    if not finished:
        raise SkyspeckError(f"none of the {len(files)} images could be read")
    located = any(journal[identities[file]].positions is not None for file in finished)
    entries = (journal[identities[file]] for file in finished)
    counts = write_results(folder, formats, detector.card.classes, finished, entries, located)
    journal.path.unlink()
    return DetectResult(folder, len(finished), counts, failures)


def _claim(folder: Path, results: Sequence[str], overwrite: bool) -> None:
    """Make sure that a new job may write here."""
    if (folder / JOURNAL).exists() and not overwrite:
        raise SkyspeckError(
            f"{folder} holds an unfinished job with other options: repeat those to go on, or add --overwrite"
        )
    output_folder(folder, "detect", tuple(results), overwrite)


def _placed(outcome: Outcome, overrides: Overrides) -> Entry:
    """The outcome with its ground positions."""
    found, size = outcome.found, (outcome.width, outcome.height)
    if place := outcome.georeference:
        errors = np.full(len(found), place.ground_resolution)  # within the raster; its own error is unknown
        return Entry(*size, found, np.column_stack([place.lonlat(centres(found.boxes)), errors]), None)
    if is_raster(outcome.source):
        return Entry(*size, found, None, "the raster is not georeferenced")
    pose = read_pose(outcome.source.path)
    positions = box_positions(pose, size, found.boxes, overrides)
    return Entry(*size, found, positions.rows if pose.located else None, positions.reason)


def _save_drawing(outcome: Outcome, folder: Path) -> None:
    source: Source = outcome.source
    shrink = min(1, LARGEST_DRAWING / max(outcome.width, outcome.height))
    with open_frame(source) as frame:
        picture = draw_boxes(frame.read(shrink), replace(outcome.found, boxes=outcome.found.boxes * shrink))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESULTS_MARK).touch()
    save_photo((folder / source.name).with_suffix(".jpg"), picture)
