"""Each feature, on a small and a large input: as a command from a cold start, and as a warm Python call."""

import shutil
import statistics

from bench import ENGINES, print_table, run_command, seconds

import skyspeck
from skyspeck.datasets.load import load_dataset

FUNCTIONS = {"eval": "evaluate"}
WITHOUT_FILES = ("locate", "info")
FEW = 20


def cold_start(bench):
    options = ("--model", bench.model, "--out", bench.work / "out", "--overwrite")
    commands = {"`--help`": ("--help",)}
    for device, engine in ENGINES.items():
        for name, path in (("1360x765", bench.frames(1)[0]), ("4000x2250", bench.photos()[0])):
            commands[f"`detect`, one {name} photo, {engine}"] = ("detect", path, "--device", device, *options)
    rounds = [[run_command(*command)[0] for command in commands.values()] for _ in range(1 + bench.rounds)]
    medians = (f"{statistics.median(column):.2f}" for column in zip(*rounds[1:], strict=True))
    print_table(("command", "seconds"), zip(commands, medians, strict=True))


def small_set(bench):
    folder = bench.work / "small"
    for name in ("images", "annotations"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for sample in load_dataset(bench.visdrone("val")).evenly(FEW).samples:
        shutil.copyfile(sample.image, folder / "images" / sample.image.name)
        labels = f"annotations/{sample.image.stem}.txt"
        shutil.copyfile(bench.visdrone("val") / labels, folder / labels)
    return folder


def cases(bench):
    """The command, a word on its input, its arguments, and its options."""
    small, val, photos, model = (
        small_set(bench),
        bench.visdrone("val"),
        bench.photos(),
        {"model": bench.model},
    )
    video, flight = bench.data / "video" / "junction.mp4", bench.work / "flight"
    skyspeck.sample(flight, overwrite=True)
    yield "detect", "4 photos of 9 MP, drawn", [photos[0].parent], {"draw": True, **model}
    yield "track", "2 s of 640x360", [video], {"seconds": 2, **model}
    yield "track", "436 frames", [video], model
    yield "survey", "the rendered sample", [flight], model
    yield "survey", "4 photos of 9 MP", [photos[0].parent], model
    yield "locate", "one pixel", [photos[0], 2000, 1000], {}
    for data, name in ((small, f"{FEW} images"), (val, "548 images")):
        yield "eval", name, [data], model
        yield "check", name, [data], {}
        yield "convert", f"{name}, to COCO", [data], {"to": "coco"}
    yield "export", "ONNX", [bench.model], {}
    yield (
        "export",
        f"OpenVINO INT8, {FEW} images",
        [bench.model],
        {"to": "openvino", "int8": True, "data": small, "max_loss": 100},
    )
    yield "info", "a bundled model", [bench.model], {}


def report(bench):
    rows = []
    for name, subject, arguments, options in cases(bench):
        if name not in WITHOUT_FILES:
            options = options | {"out": bench.work / "features" / f"{name}-{len(rows)}", "overwrite": True}
        flags = [
            f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
            for key, value in options.items()
        ]
        command, memory = run_command(name, *arguments, *flags)
        function = getattr(skyspeck, FUNCTIONS.get(name, name))
        call = seconds(function, *arguments, **options)
        rows.append((f"`{name}`", subject, f"{command:.2f}", f"{call:.2f}", f"{memory:.0f}"))
    print_table(
        ("feature", "input", "command, s", "Python, s", "command's peak MB"),
        sorted(rows, key=lambda row: row[0]),
    )
