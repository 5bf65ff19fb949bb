"""From a flight to the objects on the ground, each counted once."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path, output_folder, staged
from skyspeck.core.progress import Progress, silent
from skyspeck.detection.detector import Detector
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.sites import Site, map_sites
from skyspeck.jobs.saving import results_folder
from skyspeck.jobs.survey_views import ViewReader
from skyspeck.jobs.watching import require_one_video
from skyspeck.media.photo import PHOTO_SUFFIXES
from skyspeck.media.sources import find_sources, without_terrain
from skyspeck.media.video import VIDEO_SUFFIXES, is_video
from skyspeck.output.gis import DEGREE_DECIMALS, gis_writer
from skyspeck.output.report.page import write_report
from skyspeck.runtime.runner import Runner

log = logging.getLogger(__name__)

OBJECT_FILES = ("objects.geojson", "objects.gpkg")
UNCONFIRMED, REPORT = "unconfirmed.geojson", "report.html"
SEVERAL = "Several flights"
FIELDS = {
    "id": int,
    "class": str,
    "score": float,
    "sightings": int,
    "views": int,
    "error_m": float,
    "source": str,
    "frame": int,
}


@dataclass(frozen=True, eq=False)
class SurveyResult:
    folder: Path
    objects: dict[str, np.ndarray]  # a column for each property in objects.geojson, and `lon` and `lat`
    unconfirmed: int
    views: int  # photos, rasters and video frames that were used
    failures: list[str]  # lines that name the inputs that were not used, and why

    @property
    def counts(self) -> Counter[str]:
        """How many objects each class has."""
        return Counter(self.objects["class"].tolist())


def survey(
    sources: str | Path | Iterable[str | Path],
    *,
    model: str | Path | Runner = "aerial",
    out: str | Path | None = None,
    conf: float | None = None,
    classes: str | Iterable[str] | None = None,
    scale: float | str = "auto",
    device: str = "auto",
    overwrite: bool = False,
    srt: str | Path | None = None,
    height: float | None = None,
    pitch: float | None = None,
    yaw: float | None = None,
    fov: float | None = None,
    terrain: str | Path | None = None,
    takeoff: float | None = None,
    progress: Progress = silent,
) -> SurveyResult:
    """Map the objects in photos, videos and GeoTIFFs, in `objects.geojson` and `report.html`."""
    failures: list[str] = []
    files = find_sources(sources, PHOTO_SUFFIXES | VIDEO_SUFFIXES, problems=failures)
    require_one_video(srt, sum(is_video(file.path) for file in files))
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    results = (*OBJECT_FILES, UNCONFIRMED, REPORT)
    output_folder(out, "survey", results, overwrite)  # refuse before the work, not after it
    detector = Detector(model, conf=conf, scale=scale, device=device, classes=classes, runners_up=False)

    reader = ViewReader(detector, local_path(srt) if srt else None, overrides, progress)
    paths = [file.path for file in without_terrain(files, terrain)]
    views = reader.read(paths)
    failures += reader.failures
    for failure in failures if views else failures[:-1]:
        log.warning("%s", failure)
    if not views:
        raise SkyspeckError(failures[-1] if failures else "the sources hold nothing but the terrain model")
    sites = map_sites(views, detector.card, progress)
    notes = reader.notes + _notes(sites)
    for note in notes:
        log.warning("%s", note)

    progress("writing the report", 0, None)
    columns = _columns(sites, detector.card.classes)
    confirmed, others = (
        {name: columns[name][rows] for name in (*FIELDS, "lon", "lat")}
        for rows in (columns["confirmed"], ~columns["confirmed"])
    )
    # The files arrive together, so that no report stands beside another run's objects.
    with results_folder(out, "survey", results, overwrite) as folder, staged(folder) as scratch:
        for name, table in (dict.fromkeys(OBJECT_FILES, confirmed) | {UNCONFIRMED: others}).items():
            with gis_writer(scratch / name, FIELDS) as write:
                write(np.column_stack([table["lon"], table["lat"]]), table)
        write_report(scratch / REPORT, _title(paths), columns, sites, detector.card, failures + notes)
    return SurveyResult(folder, confirmed, len(others["id"]), len(views), failures)


def _columns(sites: list[Site], classes: tuple[str, ...]) -> dict[str, np.ndarray]:
    parts = []
    for site in sites:
        best = site.objects.best
        lon, lat = site.plane.lonlat(best.places[:, :2]).round(DEGREE_DECIMALS).T
        parts.append(
            {
                "class": np.array(classes)[best.class_ids],
                "score": best.scores.astype(float).round(4),
                "sightings": site.objects.sightings,
                "views": site.chances,
                "error_m": best.errors.round(2).clip(0.01),
                "source": np.array([view.source for view in site.views])[best.view],
                "frame": np.array([view.frame for view in site.views])[best.view],
                "lon": lon,
                "lat": lat,
                "confirmed": site.confirmed,
            }
        )
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return {"id": np.arange(1, len(columns["class"]) + 1), **columns}


def _notes(sites: list[Site]) -> list[str]:
    unplaced = sum((site.unplaced for site in sites), Counter[str]())
    notes = [f"{count:,} of the boxes have no position: {reason}" for reason, count in unplaced.items()]
    if loose := sum(site.alignment.loose for site in sites):
        notes.append(
            f"{loose:,} of the views match none that they overlap: their objects are merged by GPS alone"
        )
    return notes


def _title(paths: list[Path]) -> str:
    """The file, or the deepest folder that holds every source."""
    try:
        return Path(os.path.commonpath([path.resolve() for path in paths])).name or SEVERAL
    except ValueError:  # they lie on several drives
        return SEVERAL
