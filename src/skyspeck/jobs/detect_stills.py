"""The photos and rasters of `detect`: from files to entries in the journal."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from skyspeck.core.boxes import centres
from skyspeck.core.overlap import behind
from skyspeck.core.progress import Progress
from skyspeck.detection.detector import Detector, Outcome
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import box_positions
from skyspeck.jobs.draw import LARGEST_DRAWING, fitted
from skyspeck.media.frame import is_raster
from skyspeck.media.photo import save_photo
from skyspeck.media.photo_pose import read_pose
from skyspeck.media.sources import Source
from skyspeck.output.detect_files import drawing_path
from skyspeck.output.drawing import draw as draw_boxes
from skyspeck.output.journal import Entry, Journal


def read_stills(
    identities: Mapping[Source, bytes],
    detector: Detector,
    journal: Journal,
    draw: bool,
    overrides: Overrides,
    fail: Callable[[str], None],
    progress: Progress,
) -> None:
    """Add each file that the journal lacks. `fail` hears of those that cannot be read."""
    waiting = [file for file, identity in identities.items() if identity not in journal]

    def finish(outcome: Outcome) -> None:
        if draw:
            _save_drawing(outcome, journal.path.parent)
        journal.add(identities[outcome.source], _placed(outcome, overrides))

    with closing(detector.stream(waiting, progress)) as outcomes, behind(finish) as finish_later:
        for done, outcome in enumerate(outcomes, len(identities) - len(waiting) + 1):
            if outcome.error is None:
                finish_later(outcome)
            else:
                fail(outcome.error)
            progress("detecting", done, len(identities))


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
    pixels, (found,) = fitted(source, [outcome.found], LARGEST_DRAWING)
    save_photo(drawing_path(folder, source.name, ".jpg"), draw_boxes(pixels, found))
