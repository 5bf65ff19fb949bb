"""`detect` on a folder: against decoding and inference alone, and on ten times the images."""

import shutil

import numpy as np
from bench import ENGINES, Stopwatch, print_table, run_command, seconds

import skyspeck
from skyspeck.media.photo import read_photo
from skyspeck.runtime.models import open_model

FEW = 40


def one_round(runner, folder, out):
    """Passes of the network, and ms of decoding and inference alone and of the whole job, for a frame."""
    paths, watch = sorted(folder.iterdir()), Stopwatch(runner)
    list(map(skyspeck.Detector(watch), paths))
    alone = watch.seconds + sum(seconds(read_photo, path) for path in paths)
    whole = seconds(skyspeck.detect, folder, model=runner, out=out, overwrite=True)
    return np.array([watch.calls, 1000 * alone, 1000 * whole]) / len(paths)


def report(bench):
    few, many = bench.work / "few", bench.work / "many"
    paths = bench.frames(FEW)
    for folder in (few, *(many / str(copy) for copy in range(10))):
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copyfile(path, folder / path.name)
    out = bench.work / "out"

    rows = []
    for device, engine in ENGINES.items():
        runner = open_model(bench.model, device)
        list(map(skyspeck.Detector(runner), paths))  # compiles the network
        passes, alone, whole = np.median([one_round(runner, few, out) for _ in range(bench.rounds)], axis=0)
        options = ("--model", bench.model, "--device", device, "--out", out, "--overwrite")
        (short, small), (long, large) = (run_command("detect", folder, *options) for folder in (few, many))
        commands = f"{short:.1f} s, {small:.0f} MB", f"{long:.1f} s, {large:.0f} MB", f"{long / short:.1f}x"
        rows.append(
            (engine, f"{passes:.2f}", f"{alone:.1f}", f"{whole:.1f} ({whole / alone - 1:+.0%})", *commands)
        )
    headings = ("passes a frame", "decoding and inference, ms a frame", "`skyspeck.detect`, ms a frame")
    print_table(("engine", *headings, f"command, {FEW} frames", f"{10 * FEW} frames", "ratio"), rows)
