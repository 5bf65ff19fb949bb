"""speck's training images: small crops of full-size frames, most of them near an object."""

import cv2
import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset
from skyspeck.training.batch import Tile
from skyspeck.training.composing import FEATHER, blended, in_a_row, pasted, warped
from skyspeck.training.pool import ImagePool
from skyspeck.training.recipe import Recipe

STRETCH = 1.12  # the most by which a crop is made wider and less tall, or the reverse
WARP_STRETCH, WARP_ZOOM = 1.45, (0.85, 2.0)  # the same for a warped crop, and how much it is enlarged
ROW_CHANCE, LONGEST_ROW = 0.2, 8  # of a copied object
DECOYS = 0.25  # the share of copies cut from anywhere, lest any pasted rectangle be taken for an object
QUARTER_TURNS = np.array([[[0, -1], [1, 0]], [[-1, 0], [0, -1]], [[0, 1], [-1, 0]]])


class Lottery:
    """Draws an object, each with the weight of its class's count to the power of minus `balance`."""

    def __init__(self, dataset: Dataset, balance: float) -> None:
        self.samples = dataset.samples
        class_ids = np.concatenate([sample.class_ids for sample in self.samples])
        counts = np.bincount(class_ids, minlength=len(dataset.classes)).clip(min=1)
        self.rarity = counts.astype(float) ** -balance
        # The root keeps a few crowded frames from taking most of the draws.
        self.appeal = np.array([self.rarity[sample.class_ids].sum() ** 0.7 for sample in self.samples])

    def draw(self, indices: np.ndarray, rng: np.random.Generator) -> tuple[int, np.ndarray]:
        """One of `indices`, which must hold some object, and a box in that image."""
        index = int(indices[_draw(self.appeal[indices], rng)])
        sample = self.samples[index]
        return index, sample.boxes[_draw(self.rarity[sample.class_ids], rng)]


class Cropper:
    def __init__(self, dataset: Dataset, view: View, recipe: Recipe, pool: ImagePool) -> None:
        self.samples, self.view, self.recipe, self.pool = dataset.samples, view, recipe, pool
        self.objects, self.classes_alike = Lottery(dataset, recipe.balance), Lottery(dataset, 1)

    def __call__(self, indices: np.ndarray, rng: np.random.Generator) -> Tile:
        """A tile from the images at `indices`."""
        recipe, any_objects = self.recipe, bool(self.objects.appeal[indices].any())
        tile = self._crop(indices, recipe.side, any_objects and rng.random() < recipe.near_objects, rng)
        if any_objects:
            for _ in range(rng.poisson(recipe.paste)):
                tile = pasted(tile, self._crop(indices, recipe.side // 3, True, rng), rng)
            for _ in range(rng.poisson(recipe.copies)):
                tile = pasted(tile, self._copy(indices, rng), rng)
        if rng.random() < recipe.warp:
            tile = _from_elsewhere(tile, rng)
        elif rng.random() < recipe.mixup:
            tile = blended(tile, self._crop(indices, recipe.side, any_objects, rng), rng.uniform(0.4, 0.6))
        if rng.random() < recipe.blur:
            tile = tile._replace(pixels=cv2.GaussianBlur(tile.pixels, (0, 0), rng.uniform(0.4, 1.3)))
        return tile

    def _crop(self, indices: np.ndarray, side: int, near_object: bool, rng: np.random.Generator) -> Tile:
        index, box = self.objects.draw(indices, rng) if near_object else (int(rng.choice(indices)), None)
        extent = np.array([self.samples[index].width, self.samples[index].height], float)
        linear = self._random_map(index, rng)
        span = side / np.abs(linear).sum(axis=0)  # of the crop, in source pixels
        if box is None:
            centre = rng.random(2) * extent
        else:
            centre = centres(box) + rng.uniform(-0.5, 0.5, 2) * (span - sizes(box)).clip(min=span / 8)
        slack = extent - span  # negative where the frame is smaller than the crop
        corner = (centre - span / 2).clip(np.minimum(slack, 0), np.maximum(slack, 0))
        return self._cut(index, linear, corner + span / 2, np.array([side, side]))

    def _copy(self, indices: np.ndarray, rng: np.random.Generator) -> Tile:
        """One object with a narrow margin, or a row of it, to be pasted into other surroundings."""
        index, box = self.classes_alike.draw(indices, rng)
        linear, side = self._random_map(index, rng), self.recipe.side
        linear *= min(1, side / 2 / (np.abs(linear) @ sizes(box)).max(initial=1))
        size = np.ceil(np.abs(linear) @ sizes(box) + 2 * FEATHER).astype(int)
        sample = self.samples[index]
        centre = rng.random(2) * (sample.width, sample.height) if rng.random() < DECOYS else centres(box)
        tile = self._cut(index, linear, centre, size)
        return (
            in_a_row(tile, int(rng.integers(2, LONGEST_ROW + 1)), side) if rng.random() < ROW_CHANCE else tile
        )

    def _random_map(self, index: int, rng: np.random.Generator) -> np.ndarray:
        """From an image's pixels to a crop's: zoomed, stretched, maybe mirrored, maybe turned."""
        sample = self.samples[index]
        zoom = self.view.scale_for(sample.width, sample.height) * self.recipe.zoom ** rng.uniform(-1, 1)
        stretch = STRETCH ** rng.uniform(-1, 1)
        linear = np.array([[zoom * stretch * (1 if rng.random() < 0.5 else -1), 0], [0, zoom / stretch]])
        return QUARTER_TURNS[rng.integers(3)] @ linear if rng.random() < self.recipe.turn else linear

    def _cut(self, index: int, linear: np.ndarray, centre: np.ndarray, size: np.ndarray) -> Tile:
        sample, pixels = self.samples[index], self.pool.pixels(index)
        frame = np.array([sample.width, sample.height] * 2, float)
        # A large photo has thousands of labels, and nearly all lie beyond the crop.
        (x, y), reach = centre.tolist(), float(size.max() / np.abs(linear).sum(axis=0).min() / 2)
        left, top, right, bottom = sample.boxes.T
        near = np.flatnonzero(
            (left < x + reach) & (right > x - reach) & (top < y + reach) & (bottom > y - reach)
        )
        whole = Tile(pixels, sample.boxes[near].clip(0, frame), sample.class_ids[near], sample.ignored)
        return warped(whole, linear, centre, size, frame[:2] / pixels.shape[1::-1])


def _from_elsewhere(tile: Tile, rng: np.random.Generator) -> Tile:
    """A view that the data lacks: at any heading, much stretched, and often from lower down."""
    angle, stretch = rng.uniform(0, 2 * np.pi), WARP_STRETCH ** rng.uniform(-1, 1)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    zoom = np.exp(rng.uniform(*np.log(WARP_ZOOM)))
    size = np.array(tile.pixels.shape[1::-1])
    return warped(tile, zoom * rotation * (stretch, 1 / stretch), size / 2, size, np.ones(2))


def _draw(weights: np.ndarray, rng: np.random.Generator) -> int:
    totals = weights.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1], side="right"))
