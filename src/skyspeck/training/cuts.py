"""Where speck's crops are cut from: which image, around which point, and under which map."""

from typing import NamedTuple

import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset
from skyspeck.training.composing import FEATHER
from skyspeck.training.recipe import Recipe

STRETCH = 1.12  # the most by which a crop is made wider and less tall, or the reverse
DECOYS = 0.25  # the share of copies cut from anywhere, lest any pasted rectangle be taken for an object
QUARTER_TURNS = np.array([[[1, 0], [0, 1]], [[0, -1], [1, 0]], [[-1, 0], [0, -1]], [[0, 1], [-1, 0]]])


class Cuts(NamedTuple):
    slots: np.ndarray  # [N] the place in the batch that each is for
    images: np.ndarray  # [N]
    linears: np.ndarray  # [N, 2, 2] from the image's pixels to the cut's
    middles: np.ndarray  # [N, 2] in the image
    extents: np.ndarray  # [N, 2] the cut's width and height


class Lottery:
    """Draws objects, each with the weight of its class's count to the power of minus `balance`."""

    def __init__(self, dataset: Dataset, balance: float) -> None:
        class_ids = np.concatenate([sample.class_ids for sample in dataset.samples])
        rarity = np.bincount(class_ids).astype(float)[class_ids] ** -balance
        # The weights lie end to end, so that each object owns a stretch, and each image a run of them.
        self.marks = np.append(0, rarity.cumsum())
        self.firsts = np.cumsum([0, *(len(sample.boxes) for sample in dataset.samples)])
        self.weights = np.diff(self.marks[self.firsts])
        self.appeal = self.weights**0.7  # the root keeps a few crowded frames from taking most of the draws

    def draw(
        self, indices: np.ndarray, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Images among `indices`, which must hold some object, and the number of an object in each."""
        totals = self.appeal[indices].cumsum()
        images = indices[totals.searchsorted(rng.random(count) * totals[-1], side="right")]
        points = self.marks[self.firsts[images]] + rng.random(count) * self.weights[images]
        return images, np.minimum(self.marks.searchsorted(points, side="right"), self.firsts[images + 1]) - 1


class Cutter:
    """Plans a cut for each of `slots`, from the images at `indices`."""

    def __init__(self, dataset: Dataset, view: View, recipe: Recipe) -> None:
        samples, self.recipe = dataset.samples, recipe
        self.objects, self.classes_alike = Lottery(dataset, recipe.balance), Lottery(dataset, 1)
        self.boxes = np.concatenate([sample.boxes for sample in samples])
        self.frames = np.array([(sample.width, sample.height) for sample in samples], float)
        self.scales = np.array([view.scale_for(sample.width, sample.height) for sample in samples])

    def crops(
        self, slots: np.ndarray, indices: np.ndarray, side: int, near_objects: float, rng: np.random.Generator
    ) -> Cuts:
        """Squares. The share `near_objects` show an object, and the others lie anywhere."""
        images, near = rng.choice(indices, len(slots)), rng.random(len(slots)) < near_objects
        images[near], objects = self.objects.draw(indices, int(near.sum()), rng)
        linears, frames, boxes = self._random_maps(images, rng), self.frames[images], self.boxes[objects]
        spans = side / np.abs(linears).sum(axis=1)  # of the crops, in source pixels
        middles = rng.random(frames.shape) * frames
        play = np.maximum(spans[near] - sizes(boxes), spans[near] / 8)
        middles[near] = centres(boxes) + rng.uniform(-0.5, 0.5, play.shape) * play
        slack = frames - spans  # negative where the frame is smaller than the crop
        corners = (middles - spans / 2).clip(np.minimum(slack, 0), np.maximum(slack, 0))
        return Cuts(slots, images, linears, corners + spans / 2, np.full(frames.shape, side))

    def copies(self, slots: np.ndarray, indices: np.ndarray, rng: np.random.Generator) -> Cuts:
        """Single objects with a narrow margin, to be pasted into other surroundings."""
        images, objects = self.classes_alike.draw(indices, len(slots), rng)
        linears, frames, boxes = self._random_maps(images, rng), self.frames[images], self.boxes[objects]
        seen = np.abs(linears) @ sizes(boxes)[..., None]  # [N, 2, 1]
        shrink = np.minimum(1, self.recipe.side / 2 / seen.max(axis=1, keepdims=True, initial=1))
        is_decoy = rng.random((len(slots), 1)) < DECOYS
        middles = np.where(is_decoy, rng.random(frames.shape) * frames, centres(boxes))
        extents = np.ceil((shrink * seen)[..., 0] + 2 * FEATHER).astype(int)
        return Cuts(slots, images, shrink * linears, middles, extents)

    def _random_maps(self, images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Zoomed, stretched, maybe mirrored, maybe turned."""
        zoom, stretch, mirror = rng.uniform(-1, 1, (3, len(images)))
        zoom, stretch = self.scales[images] * self.recipe.zoom**zoom, STRETCH**stretch
        gains = np.column_stack([np.copysign(zoom * stretch, mirror), zoom / stretch])
        turns = rng.integers(1, 4, len(images)) * (rng.random(len(images)) < self.recipe.turn)
        return QUARTER_TURNS[turns] * gains[:, None]
