"""Our yolo11n against Ultralytics', from scratch: losses, AP and images a second.

    python benchmarks/yolo_parity.py DATA WORK --device cuda --epochs 30
    python benchmarks/yolo_parity.py DATA WORK --window 192 --images 360 --epochs 10

Needs `pip install ultralytics`. DATA is written once to WORK in YOLO format, and both trainers read that copy
from memory, with MSF-YOLO's recipe and one update for each batch. Both networks are then run by the same
Detector and scored by the same scorer. `--window` cuts one square around an object from each image, which
makes a task that two cores can learn in minutes. Each side runs in a process of its own; a side whose result
is already in WORK is not run again.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch

import skyspeck
from skyspeck.core.boxes import centres, coverage, sizes
from skyspeck.core.card import Card, View
from skyspeck.datasets.load import load_splits
from skyspeck.media.photo import read_photo, save_photo
from skyspeck.nn.checkpoint import load_model
from skyspeck.nn.runner import TorchRunner
from skyspeck.training.data import training_data
from skyspeck.training.recipe import RECIPES
from skyspeck.training.validation import validate

RECIPE = RECIPES["msf-yolo"]
LOSSES = ("box_loss", "class_loss", "bin_loss")


def write_copy(options):
    rng, folder = np.random.default_rng(0), options.work / "data"
    splits = dict(zip(("train", "val"), training_data(options.data, None), strict=True))
    for split, dataset in splits.items():
        labelled = [sample for sample in dataset.samples if len(sample.boxes)]
        (folder / split / "labels").mkdir(parents=True, exist_ok=True)
        for index in rng.permutation(len(labelled))[: options.images]:
            sample = labelled[index]
            frame = np.array([sample.width, sample.height])
            size = frame.clip(max=options.window)
            corner = rng.choice(centres(sample.boxes)) - size * rng.uniform(0.2, 0.8, 2)
            left, top = corner = corner.clip(0, frame - size).astype(int)
            boxes = sample.boxes - np.tile(corner, 2)
            kept = coverage(boxes, np.array([0, 0, *size])) > 0.5
            boxes = boxes[kept].clip(0, np.tile(size, 2))
            rows = np.column_stack([sample.class_ids[kept], centres(boxes) / size, sizes(boxes) / size])
            np.savetxt(folder / split / "labels" / f"{index}.txt", rows, "%d %.6f %.6f %.6f %.6f")
            pixels = read_photo(sample.image)[top : top + size[1], left : left + size[0]]
            save_photo(folder / split / "images" / f"{index}.jpg", pixels)
    index = {"train": "train/images", "val": "val/images", "names": list(splits["train"].classes)}
    (folder / "data.yaml").write_text(json.dumps(index))


def train_ours(options, side, splits):
    """Each epoch's losses and seconds, and a runner of the averaged weights."""
    settings = {"side": side, "batch": options.batch, "patience": 0, "seed": options.seed}
    settings |= dict(setting.split("=") for setting in options.set)
    trained = skyspeck.train(
        options.work / "data",
        model="yolo11n",
        epochs=options.epochs,
        out=options.work / "ours",
        overwrite=True,
        settings=settings,
        device=options.device,
    )
    # The history has a row for each stretch of steps; an epoch takes its share of each stretch.
    ends = np.array([0, *(row["epoch"] for row in trained.history)])
    shares = np.diff((ends - np.arange(options.epochs)[:, None]).clip(0, 1))
    images = len(splits["train"].samples)
    rows = [[*(row[name] for name in LOSSES), images / row["images_per_second"]] for row in trained.history]
    return (shares @ rows).tolist(), TorchRunner(*load_model(trained.weights), options.device)


class Finished(Exception):
    """Ends the peer's run before its own validation and saving, which are neither timed nor used."""


class PeerRunner:
    def __init__(self, network, card):
        self.network, self.card = network.float().eval(), card

    @torch.inference_mode()
    def __call__(self, images):
        pixels = torch.tensor(images, device=next(self.network.parameters()).device).permute(0, 3, 1, 2) / 255
        output = self.network(pixels)[0].mT.cpu().numpy()  # [N, cells, centre + size + classes]
        middle, half = output[..., :2], output[..., 2:4] / 2
        return np.concatenate([middle - half, middle + half], axis=-1), np.ascontiguousarray(output[..., 4:])


def train_peer(options, side, splits):
    home = options.work.resolve() / "peer"
    (home / "Ultralytics").mkdir(parents=True, exist_ok=True)
    for font in (home / "Arial.ttf", home / "Ultralytics" / "Arial.ttf"):
        font.touch()  # or it would fetch one
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(home))
    import ultralytics

    ultralytics.settings.update(sync=False)
    model, epochs, began = ultralytics.YOLO("yolo11n.yaml"), [], []

    def close_epoch(trainer):
        losses = trainer.tloss.values() if isinstance(trainer.tloss, dict) else trainer.tloss
        epochs.append([*map(float, losses), time.perf_counter() - began[-1]])
        trainer.save_model = lambda: None
        if len(epochs) == options.epochs:
            raise Finished

    threads = torch.get_num_threads()
    model.add_callback(
        "on_train_start", lambda _: torch.set_num_threads(threads)
    )  # it would leave a core idle
    model.add_callback("on_train_epoch_start", lambda _: began.append(time.perf_counter()))
    model.add_callback("on_train_epoch_end", close_epoch)
    with contextlib.suppress(Finished):
        model.train(
            data=str(options.work.resolve() / "data" / "data.yaml"),
            project=str(home),
            exist_ok=True,
            epochs=options.epochs,
            imgsz=side,
            batch=options.batch,
            nbs=options.batch,
            optimizer="SGD",
            lr0=RECIPE.rate,
            momentum=RECIPE.momentum,
            weight_decay=RECIPE.decay,
            close_mosaic=0,
            warmup_epochs=min(3, options.epochs / 10),
            pretrained=False,
            cache="ram",
            val=False,
            save=False,
            plots=False,
            deterministic=False,
            seed=options.seed,
            device="cpu" if options.device == "cpu" else 0,
        )
    card = Card(f"ultralytics {ultralytics.__version__}", splits["train"].classes, View("frames", side))
    return epochs, PeerRunner(model.trainer.ema.ema, card)


def run_side(options):
    splits = load_splits(options.work / "data")
    train = {"ours": train_ours, "peer": train_peer}[options.side]
    epochs, runner = train(options, options.window or RECIPE.side, splits)
    score = validate(runner, splits["val"])
    seconds = np.median([epoch[-1] for epoch in epochs[1:]])  # the first epoch warms up
    result = {
        "name": runner.card.architecture,
        "ap": 100 * score.ap,
        "ap50": 100 * score.ap50,
        "images_per_second": len(splits["train"].samples) / seconds,
        "epochs": epochs,
    }
    (options.work / f"{options.side}.json").write_text(json.dumps(result))


def report(options):
    ours, peer = (json.loads((options.work / f"{side}.json").read_text()) for side in ("ours", "peer"))
    hardware = (
        f"{torch.get_num_threads()} threads" if options.device == "cpu" else torch.cuda.get_device_name()
    )
    print(f"\n{hardware}; losses are {', '.join(LOSSES)}\nepoch  {'ours':20}  peer")
    for number, pair in enumerate(zip(ours["epochs"], peer["epochs"], strict=True), 1):
        print(f"{number:5}", *(" ".join(f"{loss:6.2f}" for loss in epoch[:3]) for epoch in pair), sep="  ")
    for side in (ours, peer):
        print("{name}: AP {ap:.1f}, AP50 {ap50:.1f}, {images_per_second:.1f} images a second".format(**side))
    print(f"speed ratio: {ours['images_per_second'] / peer['images_per_second']:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch", type=int, default=RECIPE.batch)
    parser.add_argument("--images", type=int, help="the most images of each split")
    parser.add_argument("--window", type=int, help="side of the squares; default: whole frames at 640")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="for our recipe")
    parser.add_argument("--side", choices=("ours", "peer"), help="run this side alone")
    options = parser.parse_args()
    if not (options.work / "data" / "data.yaml").exists():
        write_copy(options)
    if options.side:
        run_side(options)
        return
    for side in ("ours", "peer"):
        if not (options.work / f"{side}.json").exists():
            subprocess.run([sys.executable, *sys.argv, "--side", side], check=True)
    report(options)


if __name__ == "__main__":
    main()
