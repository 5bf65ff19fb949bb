"""A tiny labelled set that any network learns in seconds: coloured squares on noise."""

import numpy as np
import torch
from PIL import Image

from skyspeck.core.card import Card
from skyspeck.nn.checkpoint import save_model
from skyspeck.nn.presets import build_network

COLOURS = {"red": (230, 40, 40), "blue": (40, 60, 230)}
QUICK = {"side": 64, "batch": 4, "frozen": 0}


def write_squares(folder, images=10, size=(128, 96), sides=(16, 30), seed=0):
    """A YOLO folder of `images` clips of one image each, with a square of each colour in its own half."""
    rng = np.random.default_rng(seed)
    width, height = size
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(COLOURS))
    for index in range(images):
        pixels, rows = rng.integers(90, 130, (height, width, 3), np.uint8), []
        for half, class_id in enumerate(rng.permutation(2)):
            side = rng.integers(*sides)
            x, y = half * width // 2 + rng.integers(width // 2 - side), rng.integers(height - side)
            pixels[y : y + side, x : x + side] = list(COLOURS.values())[class_id]
            centre = f"{(x + side / 2) / width} {(y + side / 2) / height}"
            rows.append(f"{class_id} {centre} {side / width} {side / height}")
        stem = f"{chr(97 + index % 26) * 3}{'x' * (index // 26)}"
        Image.fromarray(pixels).save(folder / "images" / f"{stem}.png")
        (folder / "labels" / f"{stem}.txt").write_text("\n".join(rows))
    return folder


def write_untrained(path, classes=tuple(COLOURS), **card):
    """speck-n with random weights: a start that needs no download."""
    torch.manual_seed(0)
    save_model(build_network("speck-n", len(classes)), Card("speck-n", classes, **card), path)
    return path
