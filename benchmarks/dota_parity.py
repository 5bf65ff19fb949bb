"""The dota and voc protocols against DOTA's own scorer, run from a copy of DOTA_devkit.

    python benchmarks/dota_parity.py DOTA_FOLDER DOTA_devkit/dota_evaluation_task2.py

A fifth of the labels are marked difficult. The devkit reads 11 recall points for dota, or all for voc.
"""

import contextlib
import io
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from scoring import imagined

import skyspeck
from skyspeck.datasets.load import load_dataset


def main(data, devkit):
    official = runpy.run_path(devkit)["voc_eval"]
    dataset, rng = load_dataset(data), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        labels, results, listing = (Path(scratch, name) for name in ("data", "results", "images.txt"))
        labels.mkdir(), results.mkdir()
        listing.write_text("".join(f"{sample.image.stem}\n" for sample in dataset.samples))
        for sample in dataset.samples:
            (labels / sample.image.name).symlink_to(sample.image)
            with (labels / f"{sample.image.stem}.txt").open("w") as file:
                for (x1, y1, x2, y2), class_id in zip(
                    sample.boxes.astype(int), sample.class_ids, strict=True
                ):
                    print(
                        x1,
                        y1,
                        x2,
                        y1,
                        x2,
                        y2,
                        x1,
                        y2,
                        dataset.classes[class_id],
                        int(rng.random() < 0.2),
                        file=file,
                    )
            found = imagined(sample, dataset.classes, rng)
            for name, score, box in zip(found.labels, found.scores, found.boxes.round(), strict=True):
                with (results / f"Task2_{name}.txt").open("a") as file:
                    print(sample.image.stem, score, *box, file=file)
        for protocol in ("dota", "voc"):
            ours = skyspeck.evaluate(labels, detections=results, protocol=protocol, save=False)
            threshold = 0.5 if protocol == "dota" else np.nextafter(0.5, 0)  # VOC's own scorer accepts a tie
            for name, figures in ours.per_class.items():
                with contextlib.redirect_stdout(io.StringIO()):
                    paths = f"{results}/Task2_{{}}.txt", f"{labels}/{{}}.txt", listing
                    theirs = official(*paths, name, threshold, protocol == "dota")[2]
                print(f"{protocol:5} {name:16} AP50 {figures.ap50:.12f}  devkit {theirs:.12f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
