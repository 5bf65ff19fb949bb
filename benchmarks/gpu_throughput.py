"""Frames a second on an NVIDIA GPU: from JPEG files, of the network alone, and as bandwidth would allow.

    python benchmarks/gpu_throughput.py FOLDER [MODEL]

MODEL is a bundled model (aerial by default) or a .safetensors file.
"""

import sys
import time

import numpy as np
import torch

from skyspeck import Detector
from skyspeck.media.photo import read_photo
from skyspeck.media.sources import find_sources
from skyspeck.runtime.cores import usable_cores
from skyspeck.runtime.formats import find_model
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import batch_size, pad_to_stride

REPEATS = 30


def seconds_on_gpu(work):
    for _ in range(3):
        work()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(REPEATS):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / REPEATS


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
def main(folder, model="aerial"):
    runner = open_model(find_model(model, prefer="torch")[0], "cuda")
    paths = [source.path for source in find_sources(folder)]
    detector = Detector(runner)
    for _ in range(2):  # the first pass chooses the kernels
        start = time.perf_counter()
        objects = sum(len(outcome.found.scores) for outcome in detector.stream(paths))
        from_files = len(paths) / (time.perf_counter() - start)

    frame = pad_to_stride(read_photo(paths[0])[:765, :1360])
    batch = np.stack([frame] * 8)
    resident = torch.from_numpy(batch).cuda()
    block = torch.empty(2**30, dtype=torch.uint8, device="cuda")
    bandwidth = 2 * block.nbytes / seconds_on_gpu(block.clone)
    print(f"{torch.cuda.get_device_name()}, {usable_cores()} cores, {len(paths)} files, {objects} objects")
    rates = {
        f"JPEG files to boxes, batches of up to {batch_size(runner)}": from_files,
        "network with copies to and from the host, one frame": 1 / seconds_on_gpu(lambda: runner(batch[:1])),
        "network with copies, batches of 8": 8 / seconds_on_gpu(lambda: runner(batch)),
        "network alone, batches of 8": 8 / seconds_on_gpu(lambda: runner.network(resident)),
        f"limit at {bandwidth / 1e9:.0f} GB/s": bandwidth / bytes_moved(runner.network, resident[:1]),
    }
    for name, rate in rates.items():
        print(f"{rate:8.0f} frames/s  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
