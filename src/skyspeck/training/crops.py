"""speck's training images: small crops of full-size frames, most of them near an object."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset
from skyspeck.training.batch import Tile
from skyspeck.training.composing import blended, in_a_row, pasted
from skyspeck.training.cuts import Cuts, Cutter
from skyspeck.training.pool import ImagePool
from skyspeck.training.recipe import Recipe
from skyspeck.training.warping import all_warped, warped

WARP_STRETCH, WARP_ZOOM = 1.45, (0.85, 2.0)  # how much a warped crop is stretched, and enlarged
ROW_CHANCE, LONGEST_ROW = 0.2, 8  # of a copied object


class Cropper:
    def __init__(self, dataset: Dataset, view: View, recipe: Recipe, pool: ImagePool) -> None:
        self.samples, self.recipe, self.pool = dataset.samples, recipe, pool
        self.cutter = Cutter(dataset, view, recipe)
        # [4, N] for each image, so that each edge of its boxes is compared in one run of memory.
        self.edges = [s.boxes.clip(0, (s.width, s.height) * 2).T.copy() for s in self.samples]

    def __call__(
        self, indices: np.ndarray, rng: np.random.Generator, own: Mapping[int, np.random.Generator]
    ) -> list[Tile]:
        """A tile from the images at `indices` for each slot in `own`, which has that slot's generator.

        `rng` plans the whole batch, so a tile is the same whichever process makes it.
        """
        recipe, cutter, every = self.recipe, self.cutter, np.arange(self.recipe.batch)
        any_objects = bool(cutter.objects.appeal[indices].any())

        def crops(slots: np.ndarray, side: int, near_objects: float = 1) -> Iterable[tuple[int, Tile]]:
            return self._cut(cutter.crops(slots, indices, side, near_objects * any_objects, rng), own)

        def repeated(mean: float) -> np.ndarray:
            return every.repeat(rng.poisson(mean * any_objects, recipe.batch))

        tiles = dict(crops(every, recipe.side, recipe.near_objects))
        for slot, patch in crops(repeated(recipe.paste), recipe.side // 3):
            tiles[slot] = pasted(tiles[slot], patch, own[slot])
        for slot, patch in self._cut(cutter.copies(repeated(recipe.copies), indices, rng), own):
            if own[slot].random() < ROW_CHANCE:
                patch = in_a_row(patch, int(own[slot].integers(2, LONGEST_ROW + 1)), recipe.side)
            tiles[slot] = pasted(tiles[slot], patch, own[slot])
        warps, blends, blurs = rng.random((3, recipe.batch)) < [[recipe.warp], [recipe.mixup], [recipe.blur]]
        for slot, other in crops(every[blends & ~warps], recipe.side):
            tiles[slot] = blended(tiles[slot], other, own[slot].uniform(0.4, 0.6))
        for slot, tile in tiles.items():
            tile = _from_elsewhere(tile, own[slot]) if warps[slot] else tile
            tiles[slot] = _blurred(tile, own[slot]) if blurs[slot] else tile
        return list(tiles.values())

    def _cut(self, cuts: Cuts, wanted: Mapping[int, object]) -> Iterable[tuple[int, Tile]]:
        mine = [slot in wanted for slot in cuts.slots.tolist()]
        if not any(mine):
            return ()
        slots, images, linears, middles, extents = (part[mine] for part in cuts)
        reaches = extents.max(axis=1, keepdims=True) / np.abs(linears).sum(axis=1) / 2
        regions = np.hstack([middles - reaches, middles + reaches])
        sources = list(map(self._part, images.tolist(), regions.tolist(), strict=True))
        details = self.cutter.frames[images] / [source.pixels.shape[1::-1] for source in sources]
        return zip(slots.tolist(), all_warped(sources, linears, middles, extents, details), strict=True)

    def _part(self, index: int, region: list[float]) -> Tile:
        """An image with its labels in `region`. A large photo has thousands, and a crop shows few."""
        sample, edges, (x1, y1, x2, y2) = self.samples[index], self.edges[index], region
        left, top, right, bottom = edges
        (near,) = ((left < x2) & (right > x1) & (top < y2) & (bottom > y1)).nonzero()
        return Tile(self.pool.pixels(index), edges.T[near], sample.class_ids[near], sample.ignored)


def _from_elsewhere(tile: Tile, rng: np.random.Generator) -> Tile:
    """A view that the data lacks: at any heading, much stretched, and often from lower down."""
    angle, stretch = rng.uniform(0, 2 * np.pi), WARP_STRETCH ** rng.uniform(-1, 1)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    zoom = np.exp(rng.uniform(*np.log(WARP_ZOOM)))
    size = np.array(tile.pixels.shape[1::-1])
    return warped(tile, zoom * rotation * (stretch, 1 / stretch), size / 2, size)


def _blurred(tile: Tile, rng: np.random.Generator) -> Tile:
    return tile._replace(pixels=cv2.GaussianBlur(tile.pixels, (0, 0), rng.uniform(0.4, 1.3)))
