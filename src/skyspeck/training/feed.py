"""The batch of each step, as a function of the step's number alone."""

import itertools
import signal
import sys
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils import data

from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset, Sample
from skyspeck.training.batch import Batch, Tile
from skyspeck.training.colour import random_tints, tinted
from skyspeck.training.crops import Cropper
from skyspeck.training.mosaic import mosaic_tile
from skyspeck.training.pool import POOL_BYTES, ImagePool
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

SPARE_DETAIL = 1.25  # shrunken frames are held this much larger, for the crops that zoom in


class Feed(data.Dataset):
    """`feed[step]` is this process's share of that step's batch, with a tint for each image."""

    def __init__(
        self, dataset: Dataset, view: View, recipe: Recipe, team: Team, pool_bytes: int = POOL_BYTES
    ) -> None:
        self.samples, self.recipe, self.team = dataset.samples, recipe, team
        scales = np.array([view.scale_for(sample.width, sample.height) for sample in self.samples])
        step_pixels = recipe.batch * recipe.side**2
        if recipe.sees == "frames":
            self.steps_per_epoch = len(self.samples) / recipe.batch
        else:
            areas = np.array([sample.width * sample.height for sample in self.samples]) * scales**2
            self.steps_per_epoch = float(areas.clip(min=recipe.side**2).sum()) / step_pixels
            scales = (scales * SPARE_DETAIL).clip(max=1)
        self.pool = ImagePool(self.samples, scales.tolist(), step_pixels, max(team.loaders, 1), pool_bytes)
        self.crop = Cropper(dataset, view, recipe, self.pool)

    def __getitem__(self, step: int) -> tuple[Batch, Tensor]:
        recipe, indices = self.recipe, self.pool.move_to(step)
        mine = slice(self.team.rank, None, self.team.size)
        seeds = [(recipe.seed, step, slot + 1) for slot in range(recipe.batch)][mine]
        tiles = [self._tile(indices, np.random.default_rng(seed)) for seed in seeds]
        tints = random_tints(recipe.batch, recipe.colour, np.random.default_rng((recipe.seed, step, 0)))
        return Batch.of(tiles), torch.tensor(tints[mine])

    def _tile(self, indices: np.ndarray, rng: np.random.Generator) -> Tile:
        if self.recipe.sees == "windows":
            return self.crop(indices, rng)

        def draw() -> tuple[np.ndarray, Sample]:
            index = int(rng.choice(indices))
            return self.pool.pixels(index), self.samples[index]

        return mosaic_tile(draw, self.recipe.side, rng, rng.random() < self.recipe.mosaic)

    def batches(self, first_step: int = 0) -> Iterator[tuple[Tensor, Batch]]:
        """Float pixels and their batch, on the device, for each step from `first_step` on."""
        self.pool.preload()
        device, loaders = self.team.device, self.team.loaders
        loader = data.DataLoader(
            self,
            batch_size=None,
            sampler=itertools.count(first_step),
            num_workers=loaders,
            pin_memory=device.type == "cuda",
            worker_init_fn=_start_loader,
            multiprocessing_context="fork" if loaders and sys.platform == "linux" else None,
        )
        for batch, tints in loader:
            batch = batch.to(device)
            yield tinted(batch.pixels, tints.to(device, non_blocking=True)), batch


def _start_loader(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to answer
