"""`detect` on a folder: against decoding and inference alone, and on ten times the images."""

import shutil
import statistics

from bench import ENGINES, print_table, run_command, seconds

import skyspeck
from skyspeck.media.photo import read_photo
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import pad_to_stride

FEW = 40


def bare(runner, paths):
    for path in paths:
        runner(pad_to_stride(read_photo(path))[None])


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
        rounds = [
            (
                seconds(bare, runner, paths),
                seconds(skyspeck.detect, few, model=runner, out=out, overwrite=True),
            )
            for _ in range(bench.rounds)
        ]
        alone, whole = (1000 * statistics.median(column) / FEW for column in zip(*rounds, strict=True))
        options = ("--model", bench.model, "--device", device, "--out", out, "--overwrite")
        (short, small), (long, large) = (run_command("detect", folder, *options) for folder in (few, many))
        commands = f"{short:.1f} s, {small:.0f} MB", f"{long:.1f} s, {large:.0f} MB", f"{long / short:.1f}x"
        rows.append((engine, f"{alone:.1f}", f"{whole:.1f} ({whole / alone - 1:+.0%})", *commands))
    headings = ("decoding and inference, ms a frame", "`skyspeck.detect`, ms a frame")
    print_table(("engine", *headings, f"command, {FEW} frames", f"{10 * FEW} frames", "ratio"), rows)
