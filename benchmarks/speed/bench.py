"""What the timings share."""

import re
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
# The command reports its own peak, as `getrusage` would count this process's memory too.
REPORTING_MAIN = (
    "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()));"
    "from skyspeck.cli.app import main; main()"
)


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    peer_python: Path
    model: str
    others: list[str]  # models that join the race over frames, and the plot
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
    """Seconds of `skyspeck ARGUMENTS` in a new process, and its peak memory in MB. Linux only."""
    start = time.perf_counter()
    command = [sys.executable, "-c", REPORTING_MAIN, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"skyspeck {arguments} failed: {done.stderr}")
    return time.perf_counter() - start, int(re.search(r"VmHWM:\s*(\d+)", done.stdout)[1]) / 1024


class Stopwatch:
    """A runner that adds up its own time and calls."""

    def __init__(self, runner):
        self.runner, self.card, self.seconds, self.calls = runner, runner.card, 0.0, 0

    def __call__(self, images):
        start = time.perf_counter()
        outputs = self.runner(images)
        self.seconds, self.calls = self.seconds + time.perf_counter() - start, self.calls + 1
        return outputs


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
