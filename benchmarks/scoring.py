"""The coco protocol against pycocotools and its faster rivals: the same figures, and the time to get them.

    python benchmarks/scoring.py VisDrone2019-DET-val

Each image gets 500 seeded detections: blurred copies of its labels, some of the wrong class, and strays.
Rivals that are not installed (faster-coco-eval, hotcoco) are passed over. Times are of the processor.
"""

import contextlib
import importlib
import io
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import skyspeck
from skyspeck.core.boxes import sizes
from skyspeck.datasets.load import load_dataset
from skyspeck.output.labels.reading import read_results
from skyspeck.output.results import result_writer
from skyspeck.scoring.score import score

EACH = 500
PEERS = {
    "pycocotools": ("pycocotools.coco:COCO", "pycocotools.cocoeval:COCOeval"),
    "faster-coco-eval": ("faster_coco_eval:COCO", "faster_coco_eval:COCOeval_faster"),
    "hotcoco": ("hotcoco:COCO", "hotcoco:COCOeval"),
}


def imagined(sample, classes, rng):
    rows = rng.integers(len(sample.boxes), size=EACH)
    blur = rng.choice([0.05, 0.15, 0.4, 3], (EACH, 1), p=[0.1, 0.15, 0.25, 0.5])
    size = sizes(sample.boxes[rows])
    corner = sample.boxes[rows, :2] + rng.normal(size=(EACH, 2)) * blur * size
    size = size * np.exp(rng.normal(size=(EACH, 2)) * blur.clip(max=0.4))
    class_ids = np.where(
        rng.random(EACH) < 0.7, sample.class_ids[rows], rng.integers(len(classes), size=EACH)
    )
    scores = rng.random(EACH) ** (1 + 10 * blur[:, 0])
    return skyspeck.Detections(np.hstack([corner, corner + size]), scores, class_ids, classes)


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def imported(name):
    module, attribute = name.split(":")
    return getattr(importlib.import_module(module), attribute)


def peer_run(index_type, scorer_type, labels, results):
    def read():
        truth = index_type(str(labels))
        return scorer_type(truth, truth.loadRes(str(results)), "bbox")

    with contextlib.redirect_stdout(io.StringIO()):
        reading, scorer = seconds(read)
        scorer.params.maxDets = [1, 10, EACH]
        scoring, _ = seconds(lambda: (scorer.evaluate(), scorer.accumulate()))
    precision = np.asarray(scorer.eval["precision"])[:, :, :, 0, -1]
    return reading, scoring, precision[precision >= 0].mean()


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        folder = skyspeck.convert(data, "coco", scratch).folder
        labels, results = folder / "annotations/instances.json", folder / "coco/results.json"
        dataset, rng = load_dataset(labels), np.random.default_rng(0)
        names = [sample.image.name for sample in dataset.samples]
        with result_writer("coco", folder, dataset.classes, names) as write:
            for name, sample in zip(names, dataset.samples, strict=True):
                write(name, sample.width, sample.height, imagined(sample, dataset.classes, rng))

        reading, found = seconds(lambda: read_results(results, load_dataset(labels)).detections)
        ours, result = seconds(lambda: score(dataset, found), 3)
        print(f"{len(found)} images, {EACH} detections each")
        print(f"{'skyspeck':18} AP {result.ap:.12f}  reading {reading:5.2f} s  scoring {ours:5.2f} s")
        for peer, types in PEERS.items():
            with contextlib.suppress(ImportError):
                read, scored, ap = peer_run(*map(imported, types), labels, results)
                ratios = f"{scored / ours:.1f}x ours; with reading {(read + scored) / (reading + ours):.1f}x"
                print(f"{peer:18} AP {ap:.12f}  reading {read:5.2f} s  scoring {scored:5.2f} s  {ratios}")
    tenfold = replace(dataset, samples=dataset.samples * 10)
    larger, _ = seconds(lambda: score(tenfold, found * 10))
    print(f"ten times the images: {larger:.2f} s, {larger / ours:.1f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
