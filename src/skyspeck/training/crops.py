"""speck's training images: small crops of full-size frames, most of them near an object."""

import cv2
import numpy as np

from skyspeck.core.boxes import centres, coverage, sizes
from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset
from skyspeck.runtime.runner import PAD_VALUE
from skyspeck.training.batch import Tile
from skyspeck.training.pool import ImagePool
from skyspeck.training.recipe import Recipe

STRETCH = 1.12  # the most by which a crop is made wider and less tall, or the reverse
VISIBLE_ENOUGH = 0.45  # a cut object is a label if this much of it shows; below, it is ignored
SMALLEST_SIDE = 2.0


class Cropper:
    def __init__(self, dataset: Dataset, view: View, recipe: Recipe, pool: ImagePool) -> None:
        self.samples, self.view, self.recipe, self.pool = dataset.samples, view, recipe, pool
        class_ids = np.concatenate([sample.class_ids for sample in self.samples])
        counts = np.bincount(class_ids, minlength=len(dataset.classes)).clip(min=1)
        self.rarity = counts.astype(float) ** -recipe.balance
        # The root keeps a few crowded frames from taking most of the crops.
        self.appeal = np.array([self.rarity[sample.class_ids].sum() ** 0.7 for sample in self.samples])

    def __call__(self, indices: np.ndarray, rng: np.random.Generator) -> Tile:
        """A tile from the images at `indices`."""
        recipe = self.recipe
        tile = self._crop(indices, recipe.side, rng.random() < recipe.near_objects, rng)
        for _ in range(rng.poisson(recipe.paste)):
            tile = paste(tile, self._crop(indices, recipe.side // 3, True, rng), rng)
        if rng.random() < recipe.mixup:
            other = self._crop(indices, recipe.side, True, rng)
            share = rng.uniform(0.4, 0.6)
            pixels = cv2.addWeighted(tile.pixels, share, other.pixels, 1 - share, 0)
            tile = Tile(pixels, *(np.concatenate(pair) for pair in zip(tile[1:], other[1:], strict=True)))
        if rng.random() < recipe.blur:
            tile = tile._replace(pixels=cv2.GaussianBlur(tile.pixels, (0, 0), rng.uniform(0.4, 1.3)))
        return tile

    def _crop(self, indices: np.ndarray, side: int, near_object: bool, rng: np.random.Generator) -> Tile:
        near_object = near_object and bool(self.appeal[indices].any())
        index = int(indices[_draw(self.appeal[indices], rng) if near_object else rng.integers(len(indices))])
        sample = self.samples[index]
        extent = np.array([sample.width, sample.height], float)
        zoom = self.view.scale_for(sample.width, sample.height) * self.recipe.zoom ** rng.uniform(-1, 1)
        scale = zoom * STRETCH ** (rng.uniform(-1, 1) * np.array([1, -1]))
        span = side / scale  # of the crop, in source pixels
        if near_object:
            box = sample.boxes[_draw(self.rarity[sample.class_ids], rng)]
            centre = centres(box) + rng.uniform(-0.5, 0.5, 2) * (span - sizes(box)).clip(min=span / 8)
        else:
            centre = rng.random(2) * extent
        slack = extent - span  # negative where the frame is smaller than the crop
        corner = (centre - span / 2).clip(np.minimum(slack, 0), np.maximum(slack, 0))

        linear = np.diag(scale * [rng.choice([-1, 1]), 1])
        if rng.random() < self.recipe.turn:
            linear = np.linalg.matrix_power([[0, -1], [1, 0]], int(rng.integers(1, 4))) @ linear
        shift = side / 2 - linear @ (corner + span / 2)

        pixels = self.pool.pixels(index)
        from_held = linear * (extent / pixels.shape[1::-1])
        # Boxes measure from pixel corners, OpenCV from pixel centres.
        matrix = np.column_stack([from_held, shift + from_held.sum(axis=1) / 2 - 0.5])
        pixels = cv2.warpAffine(pixels, matrix, (side, side), borderValue=(PAD_VALUE,) * 3)

        boxes = _mapped(sample.boxes.clip(0, np.tile(extent, 2)), linear, shift)
        ignored = _mapped(sample.ignored, linear, shift)
        shown = coverage(boxes, np.array([0, 0, side, side]))
        boxes = boxes.clip(0, side)
        kept = (shown >= VISIBLE_ENOUGH) & (sizes(boxes).min(axis=1) >= SMALLEST_SIDE)
        ignored = np.concatenate([ignored.clip(0, side), boxes[~kept & (shown > 0)]])
        return Tile(pixels, boxes[kept], sample.class_ids[kept], ignored)


def paste(tile: Tile, patch: Tile, rng: np.random.Generator) -> Tile:
    """`patch` laid over a random place in `tile`, with its labels."""
    side = len(patch.pixels)
    x, y = rng.integers(len(tile.pixels) - side + 1, size=2)
    tile.pixels[y : y + side, x : x + side] = patch.pixels
    offset = np.array([x, y, x, y])
    hidden = coverage(tile.boxes, offset + np.array([0, 0, side, side]))
    kept = hidden < 1 - VISIBLE_ENOUGH
    return Tile(
        tile.pixels,
        np.concatenate([tile.boxes[kept], patch.boxes + offset]),
        np.concatenate([tile.class_ids[kept], patch.class_ids]),
        np.concatenate([tile.ignored, tile.boxes[~kept & (hidden < 0.95)], patch.ignored + offset]),
    )


def _draw(weights: np.ndarray, rng: np.random.Generator) -> int:
    totals = weights.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1], side="right"))


def _mapped(boxes: np.ndarray, linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Boxes under a map that keeps them upright: scaling, mirroring and quarter turns."""
    return np.sort(boxes.reshape(-1, 2, 2) @ linear.T + shift, axis=1).reshape(-1, 4)
