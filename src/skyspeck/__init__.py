"""Find, track and map small objects in drone imagery.

import skyspeck
found = skyspeck.Detector()("DJI_0025.JPG")
found.boxes, found.scores, found.labels
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

# These libraries report usage unless told otherwise before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")

if TYPE_CHECKING:
    from skyspeck.core.detections import Detections as Detections
    from skyspeck.core.errors import SkyspeckError as SkyspeckError
    from skyspeck.detection.detector import Detector as Detector
    from skyspeck.jobs.ablate import ablate as ablate
    from skyspeck.jobs.check import check as check
    from skyspeck.jobs.compare import compare as compare
    from skyspeck.jobs.convert import convert as convert
    from skyspeck.jobs.detect import detect as detect
    from skyspeck.jobs.draw import draw as draw
    from skyspeck.jobs.evaluate import evaluate as evaluate
    from skyspeck.jobs.export import export as export
    from skyspeck.jobs.info import info as info
    from skyspeck.jobs.locate import locate as locate
    from skyspeck.jobs.missed import missed as missed
    from skyspeck.jobs.sample import sample as sample
    from skyspeck.jobs.survey import survey as survey
    from skyspeck.jobs.track import track as track
    from skyspeck.jobs.track import track_frames as track_frames
    from skyspeck.jobs.train import train as train

__version__ = "0.6.0"

_JOBS = (
    "ablate check compare convert detect draw evaluate export info locate missed sample survey track train"
)
_HOMES = {
    "Detections": "core.detections",
    "Detector": "detection.detector",
    "SkyspeckError": "core.errors",
    "track_frames": "jobs.track",
    **{job: f"jobs.{job}" for job in _JOBS.split()},
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import each public name at first use, so that `import skyspeck` loads no heavy library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'skyspeck' has no attribute {name!r}")
    return getattr(importlib.import_module(f"skyspeck.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
