"""Every timing of docs/performance.md, as Markdown tables.

    python benchmarks/speed DATA WORK [--peer-python PATH] [--only frames,photos,...] [--into PAGE]

DATA holds `visdrone/VisDrone2019-DET-val` and `-train`, `dji-photos` (4000x2250) and `video/junction.mp4`.
WORK keeps the peers' exports, and the plot. The peers' Python needs ultralytics, sahi, openvino, nncf, onnx,
onnxslim, onnxruntime and matplotlib; give it an environment of its own, as they bring a second OpenCV.
"""

import argparse
import contextlib
import io
import os
import shutil
import sys
from pathlib import Path

import accuracy
import features
import folders
import race
import stages
from bench import Bench

PARTS = {
    "frames": race.frames,
    "photos": race.photos,
    "stages": stages.report,
    "folders": folders.report,
    "start": features.cold_start,
    "features": features.report,
    "int8": accuracy.int8,
    "accuracy": accuracy.report,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--peer-python", type=Path, default=Path(sys.executable))
parser.add_argument("--model", default="aerial")
parser.add_argument("--also", action="append", default=[], help="another model for frames and accuracy")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--only", default=",".join(PARTS), help="of: %(default)s")
parser.add_argument("--into", type=Path, help="a page whose marked tables are to be replaced")
options = parser.parse_args()
bench = Bench(
    options.data.absolute(),
    options.work.absolute(),
    options.peer_python.absolute(),
    options.model,
    options.also,
    options.rounds,
)
bench.work.mkdir(parents=True, exist_ok=True)
# pip compiles what it installs, but others leave that to the first run, which may be unable to write.
os.environ.update(PYTHONPYCACHEPREFIX=str(bench.work / "bytecode"), PYTHONDONTWRITEBYTECODE="")
for name, part in [(name, PARTS[name]) for name in options.only.split(",")]:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        part(bench)
    tables = printed.getvalue().strip()
    print(f"\n## {name}\n\n{tables}", flush=True)
    if options.into:
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        page = options.into.read_text()
        options.into.write_text(f"{page[: page.index(start)]}{start}\n{tables}\n\n{page[page.index(end) :]}")
        if name == "accuracy":
            shutil.copy(bench.work / accuracy.PLOT, options.into.parent)
