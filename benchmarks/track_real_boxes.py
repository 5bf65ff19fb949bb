"""HOTA on real VisDrone-MOT boxes, against ByteTrack. There are no frames, so no tracker sees pixels.

    python benchmarks/track_real_boxes.py FOLDER

FOLDER holds `annotations/NAME.txt`, the true tracks, and `centertrack/NAME.txt`, a detector's boxes.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from track_scoring import Numbered, Sequence, print_scores, run_peer, run_skyspeck, score, thresholds
from trackers import ByteTrackTracker

from skyspeck.core.detections import Detections

SCORED, IGNORED = (1, 4, 5, 6, 9), (0, 11)  # pedestrian, car, van, truck, bus; regions and "others"
CLASSES = tuple(map(str, range(12)))
THRESHOLD = 0.4  # the files hold scores from 0.3 up
RATE = 30


def read(path, classes, length):
    """For each frame, rows of id, x1, y1, x2, y2, score, class."""
    rows = np.loadtxt(path, delimiter=",")
    rows[:, 4:6] += rows[:, 2:4]
    rows = rows[np.isin(rows[:, 7], classes)]
    return [rows[rows[:, 0] == frame, 1:8] for frame in range(1, length + 1)]


def load(labels, boxes):
    everything = np.loadtxt(labels, delimiter=",")
    length = int(everything[:, 0].max())
    return Sequence(
        size=tuple((everything[:, 2:4] + everything[:, 4:6]).max(0)),  # objects leave by every border
        rate=RATE,
        found=[
            Detections(r[:, 1:5], r[:, 5], r[:, 6].astype(int), CLASSES) for r in read(boxes, SCORED, length)
        ],
        truth=[Numbered(rows[:, 1:5], rows[:, 0]) for rows in read(labels, SCORED, length)],
        ignored=[rows[:, 1:5] for rows in read(labels, IGNORED, length)],
        motions=[None] * length,
    )


def thinned(sequence, step):
    by_frame = {name: getattr(sequence, name)[::step] for name in ("found", "truth", "ignored", "motions")}
    return replace(sequence, rate=RATE / step, **by_frame)


def main(folder):
    for source in ("centertrack", "annotations"):
        sequences = [
            load(path, folder / source / path.name) for path in sorted(folder.glob("annotations/*.txt"))
        ]
        print(f"boxes from {source}, {sum(len(sequence.found) for sequence in sequences)} frames")
        ours = [run_skyspeck(sequence, THRESHOLD) for sequence in sequences]
        results = {name: [run[name] for run in ours] for name in ours[0]}
        for name, settings in {
            "defaults": {},
            "threshold 0.4": thresholds(0.4),
            "threshold 0.3": thresholds(0.3),
        }.items():
            results[f"ByteTrack, {name}"] = [
                run_peer(ByteTrackTracker(**settings), each) for each in sequences
            ]
        for name, frames in results.items():
            print_scores(name, score(sequences, frames))
        for step in (3, 6, 15):
            thin = [thinned(sequence, step) for sequence in sequences]
            frames = [run_skyspeck(sequence, THRESHOLD)["skyspeck, tracks.csv"] for sequence in thin]
            print_scores(f"skyspeck, --interval {step / RATE:g}", score(thin, frames))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
