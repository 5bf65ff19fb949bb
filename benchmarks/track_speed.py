"""Frames a second from a 1280x720 H.264 file to tracks, beside Ultralytics' YOLO11n with its default tracker.

    python benchmarks/track_speed.py VISDRONE_VAL WORK [--peer-python PATH]

The clip is a simulated flight over VisDrone stills. The set-ups take turns, the peer in a process of its own.
Its network has random weights (see speed/peers.py) and is told to keep no box, so its suppression is free.
Its tracker is handed skyspeck's boxes instead; it is also timed without them, which no trained network beats.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).with_name("speed")))

SIZE, RATE, STEP, FRAMES = (1280, 720), 30, 20, 60
PEER_SIZE = (736, 1280)
PEER_SETUPS = (("PyTorch", True), ("OpenVINO INT8", True), ("OpenVINO INT8", False))  # engine, given boxes
PEER_CONF = 0.25  # the lowest score that its default tracker uses


def make_clip(data, path):
    from skyspeck.datasets.load import load_dataset
    from skyspeck.output.video import video_writer
    from skyspeck.tracking.flight import Camera, Ground

    if not path.exists():
        ground = Ground(load_dataset(data).evenly(12).samples)
        with video_writer(path, RATE) as write:
            for index in range(FRAMES):
                y = SIZE[1] / 2 + STEP * index
                write(ground.photograph(Camera(SIZE, ground.width / 2, y)), index / RATE)
    return path


def serve_peer(work, clip, calibration, cores):
    """Answers each line of standard input, an engine and whether it is given boxes, with its seconds."""
    import peers

    answers, work = os.fdopen(os.dup(1), "w"), Path(work)
    os.dup2(2, 1)
    peers._stay_offline(work / "peers" / "settings", cores)
    import cv2
    import torch
    from ultralytics import YOLO

    boxes, models = json.loads((work / "boxes.json").read_text()), {}

    def hand_over(predictor):
        if given:
            predictor.results[0].update(boxes=torch.tensor(next(coming)).reshape(-1, 6))

    for line in sys.stdin:
        (engine, given), coming = json.loads(line), iter(boxes)
        if is_new := engine not in models:
            file = peers._model_file(work / "peers", "yolo11n", engine, PEER_SIZE, calibration)
            models[engine] = YOLO(file, task="detect")
            models[engine].add_callback("on_predict_postprocess_end", hand_over)
        torch.set_num_threads(cores)
        cv2.setNumThreads(cores)
        start, tracked = time.perf_counter(), 0
        results = models[engine].track(
            clip, stream=True, imgsz=PEER_SIZE, conf=1.0, device="cpu", verbose=False
        )
        for index, result in enumerate(results):
            tracked += len(result.boxes) * result.boxes.is_track
            if is_new and index == 3:  # this turn only warms it up
                results.close()
        assert tracked or is_new or not given, "the peer's tracker never saw the boxes"
        print(time.perf_counter() - start, file=answers, flush=True)


def race(options, stack):
    from bench import ENGINES, print_table, seconds

    import skyspeck
    from skyspeck.media.video import open_video
    from skyspeck.runtime.cores import usable_cores
    from skyspeck.runtime.models import open_model

    work = options.work
    clip = make_clip(options.data, work / "flight.mp4")
    runners = {engine: open_model(options.model, device) for device, engine in ENGINES.items()}
    detect = skyspeck.Detector(runners["OpenVINO"], conf=PEER_CONF, scale=1, runners_up=False)
    found = [detect(frame.pixels) for frame in open_video(clip)]
    rows = [np.column_stack([each.boxes, each.scores, each.class_ids]).tolist() for each in found]
    (work / "boxes.json").write_text(json.dumps(rows))
    print(f"{np.mean([len(each) for each in found]):.0f} boxes a frame at {PEER_CONF} and above")

    calibration = [str(path) for path in sorted(options.data.glob("images/*.jpg"))[::300]]
    settings = json.dumps([str(work), str(clip), calibration, usable_cores()])
    command = [options.peer_python, __file__, "--peer", settings]
    log = stack.enter_context((work / "peer.log").open("w"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
    peer = stack.enter_context(subprocess.Popen(command, text=True, **pipes))

    def peer_turn(setup):
        print(json.dumps(setup), file=peer.stdin, flush=True)
        return float(peer.stdout.readline() or sys.exit(f"the peer failed: see {log.name}"))

    ours = partial(seconds, skyspeck.track, clip, scale=1, out=work / "out", overwrite=True)
    turns = {f"skyspeck, {engine}": partial(ours, model=runner) for engine, runner in runners.items()}
    turns["skyspeck --draw, OpenVINO"] = partial(ours, model=runners["OpenVINO"], draw=True)
    for engine, given in PEER_SETUPS:
        turns[f"YOLO11n, {engine}{'' if given else ', no boxes'}"] = partial(peer_turn, (engine, given))
    for turn in list(turns.values())[:-1]:
        turn()
    times = [[time.sleep(0.2) or turn() for turn in turns.values()] for _ in range(options.rounds)]
    if not times:  # `--rounds 0` only makes the clip and the peer's exports
        return
    rates = {name: FRAMES / statistics.median(each) for name, *each in zip(turns, *times, strict=True)}
    yardsticks = [name for name in rates if name.startswith("YOLO")]
    print_table(
        ("set-up", "frames a second", *(f"against {name}" for name in yardsticks)),
        [
            (name, f"{rate:.1f}", *(f"{rate / rates[y]:.2f}x" for y in yardsticks))
            for name, rate in rates.items()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=lambda text: Path(text).absolute())
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--model", default="aerial")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        race(options, stack)


if __name__ == "__main__":
    serve_peer(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["--peer"] else main()
