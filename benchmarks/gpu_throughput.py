"""Frames a second on an NVIDIA GPU: from JPEG files, of the network alone, and as bandwidth would allow.

    python benchmarks/gpu_throughput.py FOLDER [MODEL] [--device cpu]

MODEL is a bundled model (aerial by default) or a .safetensors file. Each figure is printed as soon as it is
known. Twenty seconds after its imports the script stops, and shows where it was.
"""

import argparse
import faulthandler
import itertools
import time
from collections import defaultdict
from contextlib import closing

import torch

from skyspeck import Detector
from skyspeck.media.photo import photo_size, read_photo
from skyspeck.media.sources import find_sources
from skyspeck.nn.runner import TorchRunner
from skyspeck.runtime.cores import usable_cores
from skyspeck.runtime.formats import find_model
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import pad_to_stride
from skyspeck.scoring.predict import SCORING_CONF

DEADLINE = 20  # seconds
USUAL_SIZE = (1360, 765)
BATCH = 8


def report(rate, name):
    print(f"{rate:8.0f} frames/s  {name}", flush=True)


def from_files(detector, paths, seconds):
    """Frames a second, going round the files."""
    start = time.perf_counter()
    with closing(detector.stream(itertools.cycle(paths))) as outcomes:
        for done, outcome in enumerate(outcomes, start=1):
            if outcome.error:
                raise SystemExit(outcome.error)
            if (elapsed := time.perf_counter() - start) > seconds:
                return done / elapsed


def calls_a_second(work, seconds=0.3):
    wait = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    work()
    wait()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        work()
        calls += 1
    wait()
    return calls / (time.perf_counter() - start)


def bytes_moved(network, images):
    """If each convolution read its input and wrote its output once, in float32, and all else were free."""
    sizes = []
    hooks = [
        layer.register_forward_hook(lambda _, inputs, output: sizes.append(inputs[0].nbytes + output.nbytes))
        for layer in network.modules()
        if isinstance(layer, torch.nn.Conv2d)
    ]
    network(images)
    for hook in hooks:
        hook.remove()
    return sum(sizes)


@torch.inference_mode()
def network_alone(runner, frame):
    resident = torch.from_numpy(frame).to(runner.device).repeat(BATCH, 1, 1, 1)
    block = torch.empty(2**28, dtype=torch.uint8, device=runner.device)
    bandwidth = 2 * block.nbytes * calls_a_second(block.clone, 0.02)
    limit = bandwidth * BATCH / bytes_moved(runner.network, resident)
    report(limit, f"limit at the {bandwidth / 1e9:.0f} GB/s of a copy")
    report(BATCH * calls_a_second(lambda: runner.network(resident)), f"network alone, batches of {BATCH}")


def main(folder, model, device):
    runner = open_model(find_model(model, prefer="torch")[0], device)
    paths, by_size = [source.path for source in find_sources(folder)], defaultdict(list)
    for path in paths:
        by_size[photo_size(path)].append(path)
    size = USUAL_SIZE if USUAL_SIZE in by_size else max(by_size, key=lambda size: len(by_size[size]))
    alike, label = by_size[size], "{}x{}".format(*size)
    name = torch.cuda.get_device_name(runner.device) if runner.device.type == "cuda" else device
    print(f"{name}, {usable_cores()} cores, torch {torch.__version__}", flush=True)

    frame = pad_to_stride(read_photo(alike[0]))[None]
    plain, start = TorchRunner(runner.network, runner.card, runner.device), time.perf_counter()
    expected = plain(frame)
    print(f"{time.perf_counter() - start:8.2f} s         the first frame", flush=True)
    report(calls_a_second(lambda: plain(frame)), f"{label} from memory, one at a time, without CUDA graphs")
    for _ in range(5):  # it is recorded at the fourth
        outputs = runner(frame)
    boxes, scores = (abs(one - other).max() for one, other in zip(outputs, expected, strict=True))
    print(f"with CUDA graphs, boxes differ by {boxes:.2g} px and scores by {scores:.2g}", flush=True)
    report(calls_a_second(lambda: runner(frame)), f"{label} from memory, one at a time")

    detector = Detector(runner)
    for files, kind in ((alike, f"of {label}"), (paths, f"of {len(by_size)} sizes")):
        report(
            from_files(detector, files, 1.5), f"{len(files)} JPEG files {kind} to boxes, meeting new shapes"
        )
        report(from_files(detector, files, 1.5), f"{len(files)} JPEG files {kind} to boxes")
    network_alone(runner, frame)
    validating = Detector(plain, conf=SCORING_CONF)
    report(from_files(validating, paths, 1), f"as training validates: no CUDA graphs, conf {SCORING_CONF}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("model", nargs="?", default="aerial")
    parser.add_argument("--device", default="cuda")
    faulthandler.dump_traceback_later(DEADLINE, exit=True)
    main(**vars(parser.parse_args()))
