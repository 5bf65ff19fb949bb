"""What the tracking benchmarks share: running each tracker on the same boxes, and scoring with TrackEval.

Needs `pip install --no-deps trackers supervision trackeval pydeprecate tabulate`; with their dependencies
they would bring opencv-python, which overwrites the headless build.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import supervision
import trackeval

from skyspeck.core.boxes import coverage, iou
from skyspeck.core.detections import Detections
from skyspeck.tracking.tracker import Tracker


class Numbered(NamedTuple):
    """The boxes of one frame, with the object that each is."""

    boxes: np.ndarray
    ids: np.ndarray


@dataclass
class Sequence:
    size: tuple[int, int]
    rate: float
    found: list[Detections]
    truth: list[Numbered]
    ignored: list[np.ndarray]
    motions: list[np.ndarray | None]


def run_skyspeck(sequence, threshold, overlapping=()):
    """The rows that `track_frames` yields as it goes, and those that tracks.csv holds at the end."""
    tracker = Tracker(sequence.found[0].classes, threshold, overlapping)
    frames = [
        tracker.update(found, index / sequence.rate, sequence.size, motion)
        for index, (found, motion) in enumerate(zip(sequence.found, sequence.motions, strict=True))
    ]

    def rows(keep):
        return [Numbered(frame.found.boxes[keep(frame)], frame.serials[keep(frame)]) for frame in frames]

    objects = np.array(list(tracker.objects))
    return {
        "skyspeck, frame by frame": rows(lambda frame: frame.ids > 0),
        "skyspeck, tracks.csv": rows(lambda frame: np.isin(frame.serials, objects)),
    }


def run_peer(tracker, sequence, pictures=None):
    """A tracker of the `trackers` package. `pictures` are BGR frames, for one that follows the camera."""
    frames = []
    for found in sequence.found:
        given = supervision.Detections(found.boxes, confidence=found.scores, class_id=found.class_ids)
        tracked = tracker.update(given, pictures and next(pictures))
        tracked = tracked[tracked.tracker_id >= 0]
        frames.append(Numbered(tracked.xyxy, tracked.tracker_id))
    return frames


def thresholds(threshold):
    """The peers' two score settings, moved to where this detector's confident boxes start."""
    return {"track_activation_threshold": threshold, "high_conf_det_threshold": threshold}


def outside(frame, regions):
    kept = coverage(frame.boxes[:, None], regions[None]).sum(1) < 0.5
    return Numbered(frame.boxes[kept], frame.ids[kept])


def score(sequences, results):
    """HOTA, IDF1 and MOTA in points, and id switches, over all the sequences and whatever the class."""
    quiet = {"PRINT_CONFIG": False}
    metrics = trackeval.metrics.HOTA(), trackeval.metrics.Identity(quiet), trackeval.metrics.CLEAR(quiet)
    tables = [_table(sequence, frames) for sequence, frames in zip(sequences, results, strict=True)]
    hota, identity, clear = (
        metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, tables)))) for metric in metrics
    )
    return {
        "HOTA": 100 * hota["HOTA"].mean(),
        "IDF1": 100 * identity["IDF1"],
        "MOTA": 100 * clear["MOTA"],
        "switches": int(clear["IDSW"]),
        "tracks": sum(table["num_tracker_ids"] for table in tables),
    }


def print_scores(name, figures):
    cells = (
        f"{key} {value:{'5.1f' if isinstance(value, float) else '5d'}}" for key, value in figures.items()
    )
    print(f"  {name:34}", *cells, sep="  ", flush=True)


def _table(sequence, frames):
    truth, frames = (
        list(map(outside, side, sequence.ignored, strict=True)) for side in (sequence.truth, frames)
    )
    table = {
        "num_timesteps": len(truth),
        "similarity_scores": [
            iou(true.boxes[:, None], frame.boxes[None]) for true, frame in zip(truth, frames, strict=True)
        ],
    }
    for name, side in (("gt", truth), ("tracker", frames)):
        ids = np.unique(np.concatenate([frame.ids for frame in side]))
        table[f"{name}_ids"] = [np.searchsorted(ids, frame.ids) for frame in side]
        table[f"num_{name}_ids"] = len(ids)
        table[f"num_{name}_dets"] = sum(len(frame.ids) for frame in side)
    return table
