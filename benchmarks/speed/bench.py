"""What the timings share."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from skyspeck.media.photo import photo_size

FRAME = (1360, 765)
ENGINES = {
    "cpu": "ONNX Runtime",
    "openvino": "OpenVINO",
}  # by --device; the first is all that the base install has


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    peer_python: Path
    model: str
    rounds: int

    def visdrone(self, split):
        return self.data / "visdrone" / f"VisDrone2019-DET-{split}"

    def frames(self, count):
        """Val frames of 1360x765, evenly spread over the clips."""
        paths = [
            path for path in sorted(self.visdrone("val").glob("images/*.jpg")) if photo_size(path) == FRAME
        ]
        return [paths[number * len(paths) // count] for number in range(count)]

    def photos(self):
        return sorted(self.data.glob("dji-photos/*.JPG"))


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def run_command(*arguments):
    """Seconds of `skyspeck ARGUMENTS` in a new process, and its peak memory in MB (on Linux)."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "skyspeck", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed: {messages}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
