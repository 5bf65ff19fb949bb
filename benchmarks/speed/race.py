"""JPEG file to boxes, one call a file, beside the peers. The set-ups take turns."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bench import ENGINES, print_table

from skyspeck.runtime.cores import usable_cores

PEER_ENGINES = ("PyTorch", "ONNX Runtime", "OpenVINO", "OpenVINO INT8")
INT8 = PEER_ENGINES[-1]
FULL, REDUCED, SLICE, PHOTO = (768, 1376), (384, 640), (640, 640), (2272, 4000)  # height and width
FRAMES = 8
LEANEST = {"overlap_height_ratio": 0, "overlap_width_ratio": 0, "perform_standard_pred": False}  # of SAHI
SETTLING_SECONDS = 0.2  # the last set-up's threads spin for a while before they sleep


class Result(NamedTuple):
    ms: float  # the median over the rounds of the mean over the files
    boxes: float
    cores: float  # processor time over wall time


def ours(bench, device, **options):
    return {"library": "skyspeck", "model": bench.model, "device": device, **options}


def peer(bench, name, engine, size, **options):
    calibration = [str(path) for path in sorted(bench.visdrone("train").glob("images/*.jpg"))[::250]]
    shared = {"work": str(bench.work / "peers"), "calibration": calibration, "cores": usable_cores()}
    return {"library": "peer", "name": name, "engine": engine, "size": size, **shared, **options}


def race(bench, setups, paths):
    """A result for each of the named set-ups, after a warm-up on the same files."""
    with ExitStack() as stack:
        log = stack.enter_context((bench.work / "contenders.log").open("w"))

        def start(setup):
            python = sys.executable if setup["library"] == "skyspeck" else bench.peer_python
            command = [python, Path(__file__).with_name("contender.py"), json.dumps(setup)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
            turn(process, paths if setup["library"] == "skyspeck" else paths[:1])
            return process

        def turn(process, files):
            time.sleep(SETTLING_SECONDS)
            print(json.dumps(list(map(str, files))), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RuntimeError(f"a set-up failed: see {log.name}")
            answer = json.loads(answer)
            return 1000 * np.mean(answer["seconds"]), np.mean(answer["boxes"]), answer["cores"]

        processes = [start(setup) for setup in setups.values()]
        rounds = [[turn(process, paths) for process in processes] for _ in range(bench.rounds)]
    return {name: Result(*row) for name, row in zip(setups, np.median(rounds, axis=0), strict=True)}


def frames(bench):
    setups = {
        f"skyspeck {model}, {engine}": ours(bench, device, model=model)
        for model in (bench.model, *bench.others)
        for device, engine in ENGINES.items()
    }
    for device, engine in ENGINES.items():
        setups[f"skyspeck {bench.model} --scale 1, {engine}"] = ours(bench, device, scale=1)
    for name in ("yolo11n", "yolo26n"):
        setups |= {f"{name}, {engine}": peer(bench, name, engine, FULL) for engine in PEER_ENGINES}
    setups[f"SAHI on yolo11n, {INT8}, no overlap"] = peer(bench, "yolo11n", INT8, SLICE, slicing=LEANEST)
    setups[f"yolo11n at 640, {INT8}"] = peer(bench, "yolo11n", INT8, REDUCED)
    results = race(bench, setups, bench.frames(FRAMES))
    _print(results, min((f"yolo11n, {engine}" for engine in PEER_ENGINES), key=lambda name: results[name].ms))


def photos(bench):
    setups = {}
    for device, engine in ENGINES.items():
        setups[f"skyspeck, {engine}"] = ours(bench, device)
        setups[f"skyspeck --scale 1, {engine}"] = ours(bench, device, scale=1)
    setups[f"yolo11n, {INT8}"] = peer(bench, "yolo11n", INT8, PHOTO)
    setups["SAHI on yolo11n, PyTorch, its defaults"] = peer(bench, "yolo11n", "PyTorch", SLICE, slicing={})
    setups[f"SAHI on yolo11n, {INT8}, no overlap"] = peer(bench, "yolo11n", INT8, SLICE, slicing=LEANEST)
    _print(race(bench, setups, bench.photos()[:2]), f"yolo11n, {INT8}")


def _print(results, yardstick):
    rows = [
        (name, f"{ms:.1f}", f"{results[yardstick].ms / ms:.2f}x", f"{boxes:.0f}", f"{cores:.1f}")
        for name, (ms, boxes, cores) in results.items()
    ]
    print_table(("set-up", "ms", f"speed against {yardstick}", "boxes", "cores busy"), rows)
