"""IDF1 and unique counts on simulated flights over VisDrone stills, against ByteTrack on the same boxes.

    python benchmarks/track_flights.py DATA [--model M] [--flights N] [--botsort]

Each flight takes 960x540 frames at 30 a second over five stills laid end to end. It moves 20 pixels a frame,
weaves, turns by up to 20 degrees each way, and climbs and sinks between 0.8 and 1.2 times the stills' scale.
"""

import argparse
import math
import time

import numpy as np
from track_scoring import Numbered, Sequence, outside, print_scores, run_peer, run_skyspeck, score, thresholds
from trackers import BoTSORTTracker, ByteTrackTracker

from skyspeck import Detector
from skyspeck.core.boxes import coverage, iou
from skyspeck.datasets.load import load_dataset
from skyspeck.runtime.models import open_model
from skyspeck.tracking.camera import CameraMotion
from skyspeck.tracking.flight import Camera, Ground
from skyspeck.tracking.tracker import WEAK_SHARE

SIZE, RATE, STEP, STILLS = (960, 540), 30, 20, 5


def route(ground, rng):
    weave, turn, climb = rng.uniform(0, 2 * math.pi, 3)
    cameras, x, y = [], ground.width / 2, SIZE[1] / 2
    while y < ground.length - SIZE[1] / 2:
        seconds = len(cameras) / RATE
        zoom = 1 + 0.2 * math.sin(0.9 * seconds + climb)
        cameras.append(Camera(SIZE, x, y, 20 * math.sin(1.3 * seconds + turn), zoom))
        heading = 0.4 * math.cos(3 * seconds + weave)
        x, y = x + STEP / zoom * math.sin(heading), y + STEP / zoom * math.cos(heading)
    return cameras


def fly(ground, cameras, runner):
    """The detector's boxes, the camera's measured motion and the truth, for each frame."""
    detect = Detector(runner, conf=WEAK_SHARE * runner.card.threshold, runners_up=False).steady()
    sequence, motion, frame = Sequence(SIZE, RATE, [], [], [], []), CameraMotion(), np.array([0, 0, *SIZE])
    for camera in cameras:
        pixels, boxes = ground.photograph(camera), camera.sees(ground.boxes)
        shares = coverage(boxes, frame)
        whole, slivers = shares >= 0.5, (shares > 0) & (shares < 0.5)
        sequence.found.append(detect(pixels))
        sequence.motions.append(motion(pixels))
        sequence.truth.append(Numbered(boxes[whole].clip(0, SIZE * 2), np.flatnonzero(whole)))
        sequence.ignored.append(np.vstack([camera.sees(ground.ignored), boxes[slivers]]))
    return sequence


def objects_detected(sequence, threshold):
    """For each labelled object that a confident box fits at IoU 0.5, in how many frames one does."""
    hits = []
    for found, truth, ignored in zip(sequence.found, sequence.truth, sequence.ignored, strict=True):
        truth = outside(truth, ignored)
        overlaps = iou(found.boxes[found.scores >= threshold, None], truth.boxes[None])
        if overlaps.size:
            hits.append(np.unique(truth.ids[overlaps.argmax(1)[overlaps.max(1) >= 0.5]]))
    return np.unique(np.concatenate(hits), return_counts=True)[1]


def account(sequence, frames):
    """Tracks that are an object's first, that repeat an object, and that fit no label in most frames."""
    owners = {}
    for frame, truth, ignored in zip(frames, sequence.truth, sequence.ignored, strict=True):
        frame = outside(frame, ignored)
        for track, overlaps in zip(
            frame.ids.tolist(), iou(frame.boxes[:, None], truth.boxes[None]), strict=True
        ):
            owners.setdefault(track, []).append(
                truth.ids[overlaps.argmax()] if overlaps.max(initial=0) >= 0.3 else -1
            )
    verdicts = [max(set(rows), key=rows.count) for rows in owners.values()]
    real = [verdict for verdict in verdicts if verdict >= 0]
    return len(set(real)), len(real) - len(set(real)), len(verdicts) - len(real)


def plan(data, count):
    samples, rng = load_dataset(data, prefer="val").samples, np.random.default_rng(0)
    chosen = rng.choice(len(samples), (count, STILLS), replace=False)
    grounds = [Ground([samples[index] for index in row]) for row in chosen]
    return [(ground, route(ground, rng)) for ground in grounds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="aerial")
    parser.add_argument("--flights", type=int, default=6)
    parser.add_argument("--botsort", action="store_true", help="also BoT-SORT, which follows the camera")
    options = parser.parse_args()
    runner, flights = open_model(options.model), plan(options.data, options.flights)
    threshold = runner.card.threshold
    sequences = [fly(ground, cameras, runner) for ground, cameras in flights]
    frames = sum(len(sequence.found) for sequence in sequences)
    print(f"{len(flights)} simulated flights, {frames} frames, threshold {threshold:.2f}")

    start = time.process_time()
    ours = [run_skyspeck(sequence, threshold, runner.card.overlapping) for sequence in sequences]
    print(f"skyspeck's association takes {(time.process_time() - start) / frames * 1000:.1f} ms a frame")
    results = {name: [run[name] for run in ours] for name in ours[0]}
    for name, settings in {"defaults": {}, "the model's threshold": thresholds(threshold)}.items():
        results[f"ByteTrack, {name}"] = [run_peer(ByteTrackTracker(**settings), each) for each in sequences]
    if options.botsort:
        results["BoT-SORT, the model's threshold"] = [
            run_peer(
                BoTSORTTracker(**thresholds(threshold)),
                sequence,
                (ground.photograph(camera)[..., ::-1].copy() for camera in cameras),
            )
            for sequence, (ground, cameras) in zip(sequences, flights, strict=True)
        ]
    for name, tracked in results.items():
        print_scores(name, score(sequences, tracked))

    hits = np.concatenate([objects_detected(sequence, threshold) for sequence in sequences])
    first, again, false = np.sum(
        list(map(account, sequences, results["skyspeck, tracks.csv"], strict=True)), axis=0
    )
    count = first + again + false
    print(f"labelled objects detected: {len(hits)}, of which {(hits >= 3).sum()} in three frames or more")
    print(f"unique count: {count} ({count / len(hits) - 1:+.1%})")
    print(f"  {first} distinct objects, {again} repeats, {false} on no label")


if __name__ == "__main__":
    main()
