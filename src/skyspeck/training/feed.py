"""The batch of each step, as a function of the step's number alone."""

import copy
import itertools
from collections.abc import Generator

import numpy as np
import torch
from torch import Tensor

from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset, Sample
from skyspeck.training.batch import Batch, Tile, sent
from skyspeck.training.colour import random_tints, tinted
from skyspeck.training.crops import Cropper
from skyspeck.training.loaders import cut_ahead
from skyspeck.training.mosaic import mosaic_tile
from skyspeck.training.pool import POOL_BYTES, ImagePool
from skyspeck.training.precision import working_type
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

SPARE_DETAIL = 1.25  # shrunken frames are held this much larger, for the crops that zoom in


class Feed:
    """`feed[step]` is this process's share of that step's batch, with a tint for each image."""

    def __init__(
        self, dataset: Dataset, view: View, recipe: Recipe, team: Team, pool_bytes: int = POOL_BYTES
    ) -> None:
        self.dataset, self.view, self.recipe, self.team = dataset, view, recipe, team
        samples = dataset.samples
        scales = np.array([view.scale_for(sample.width, sample.height) for sample in samples])
        step_pixels = recipe.batch * recipe.side**2
        if recipe.sees == "frames":
            self.steps_per_epoch = len(samples) / recipe.batch
        else:
            areas = np.array([sample.width * sample.height for sample in samples]) * scales**2
            self.steps_per_epoch = float(areas.clip(min=recipe.side**2).sum()) / step_pixels
            scales = (scales * SPARE_DETAIL).clip(max=1)
        self.pool = ImagePool(samples, scales.tolist(), step_pixels, max(team.loaders, 1), pool_bytes)
        self.crop = Cropper(dataset, view, recipe, self.pool)

    def calmed(self) -> Feed:
        """The feed of the calmed recipe, from the images that this one has decoded."""
        feed = copy.copy(self)
        feed.recipe = self.recipe.calmed()
        feed.crop = Cropper(self.dataset, self.view, feed.recipe, self.pool)
        return feed

    def __getitem__(self, step: int) -> tuple[Batch, Tensor]:
        recipe, indices = self.recipe, self.pool.move_to(step)
        mine = slice(self.team.rank, None, self.team.size)
        rng = np.random.default_rng((recipe.seed, step, 0))
        own = {
            slot: np.random.default_rng((recipe.seed, step, slot + 1)) for slot in range(recipe.batch)[mine]
        }
        tints = random_tints(recipe.batch, recipe.colour, recipe.warp, rng)
        if recipe.sees == "windows":
            tiles = self.crop(indices, rng, own)
        else:
            tiles = [self._mosaic(indices, each) for each in own.values()]
        return Batch.of(tiles), torch.tensor(tints[mine])

    def _mosaic(self, indices: np.ndarray, rng: np.random.Generator) -> Tile:
        def draw() -> tuple[np.ndarray, Sample]:
            index = int(rng.choice(indices))
            return self.pool.pixels(index), self.dataset.samples[index]

        return mosaic_tile(draw, self.recipe.side, rng, rng.random() < self.recipe.mosaic)

    def batches(self, first_step: int = 0) -> Generator[tuple[Tensor, Batch]]:
        """Float pixels and their batch, on the device, for each step from `first_step` on."""
        self.pool.preload()
        team, side = self.team, self.recipe.side
        shape = (len(range(team.rank, self.recipe.batch, team.size)), side, side, 3)
        steps = (
            cut_ahead(self.__getitem__, first_step, shape, team.loaders)
            if team.loaders
            else map(self.__getitem__, itertools.count(first_step))
        )
        kind = working_type(team.device, self.recipe)
        for batch, tints in steps:
            batch = batch.to(team.device)
            yield tinted(batch.pixels, sent(tints, team.device), kind), batch
