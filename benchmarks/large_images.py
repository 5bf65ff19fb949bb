"""A gigapixel GeoTIFF against a folder of photos: pixel rate and peak memory of `skyspeck detect --scale 1`.

    python benchmarks/large_images.py PHOTOS WORK [--side 32000] [--layout jpeg|deflate|strips]

PHOTOS is a folder of large drone photos. The raster repeats them, and is kept in WORK for the next run.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import rasterio

from skyspeck.media.photo import read_photo
from skyspeck.media.sources import find_sources

TILES = {"tiled": True, "blockxsize": 512, "blockysize": 512}
LAYOUTS = {
    "jpeg": {**TILES, "compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 90},
    "deflate": {**TILES, "compress": "deflate", "predictor": 2, "zlevel": 1},
    "strips": {"blockysize": 1},
}
BLOCK = 2048
PHOTO_ROUNDS = 3

# Each job gets its own process, for its peak memory. Start-up and the engine's compiling are left out.
JOB = """
import json, sys, time, skyspeck
marks = []
skyspeck.detect(sys.argv[1], out=sys.argv[2], model=sys.argv[3], device=sys.argv[4], scale=1, overwrite=True,
                progress=lambda task, done, total: marks.append((task, time.perf_counter())))
times = [moment for task, moment in marks if task == marks[0][0]]
print(json.dumps((time.perf_counter() - times[1]) * len(times) / (len(times) - 2)))
"""


def write_raster(path, photos, side, layout):
    blocks = itertools.cycle([read_photo(photo)[:BLOCK, :BLOCK].transpose(2, 0, 1) for photo in photos])
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.05, 0, 500_000, 0, -0.05, 5_000_000)}
    with rasterio.open(
        path, "w", "GTiff", side, side, 3, dtype="uint8", bigtiff="yes", **place, **LAYOUTS[layout]
    ) as file:
        for top in range(0, side, BLOCK):
            band = np.concatenate([next(blocks) for _ in range(0, side, BLOCK)], axis=2)[
                :, : side - top, :side
            ]
            file.write(band, window=((top, top + band.shape[1]), (0, side)))


def run(source, pixels):
    """Megapixels a second, and peak megabytes."""
    command = [sys.executable, "-c", JOB, source, options.work / "out", options.model, options.device]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        seconds = json.load(job.stdout)
        return pixels / seconds / 1e6, os.wait4(job.pid, 0)[2].ru_maxrss / 1024


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("photos", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--side", type=int, default=32_000)
parser.add_argument("--layout", choices=LAYOUTS, default="jpeg")
parser.add_argument("--model", default="aerial")
parser.add_argument("--device", default="auto")
parser.add_argument("--prepare", action="store_true", help="only write the raster")
options = parser.parse_args()

photos = [source.path for source in find_sources(options.photos)]
(copies := options.work / "photos").mkdir(parents=True, exist_ok=True)
raster = options.work / f"{options.layout}-{options.side}.tif"
if options.prepare or not raster.exists():
    for number, photo in enumerate(photos * PHOTO_ROUNDS):
        (copies / f"{number}{photo.suffix}").write_bytes(photo.read_bytes())
    write_raster(raster, photos, options.side, options.layout)
if not options.prepare:
    photo_rate, photo_peak = run(copies, PHOTO_ROUNDS * sum(read_photo(photo).size // 3 for photo in photos))
    rate, peak = run(raster, options.side**2)
    print("| source | megapixels a second | peak memory |\n|---|---|---|")
    print(f"| photos | {photo_rate:.1f} | {photo_peak:.0f} MB |")
    name = f"a GeoTIFF of {options.side:,} pixels a side ({options.layout})"
    print(f"| {name} | {rate:.1f} ({rate / photo_rate:.0%}) | {peak:.0f} MB |")
