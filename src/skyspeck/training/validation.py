"""Scoring a network in training, through the Detector that users run."""

import itertools
import math
from dataclasses import replace

import numpy as np
import torch

from skyspeck.core.card import Card, View
from skyspeck.datasets.dataset import Dataset
from skyspeck.detection.detector import Detector
from skyspeck.nn.network import Network
from skyspeck.runtime.runner import Runner
from skyspeck.scoring.predict import SCORING_CONF, detect_dataset
from skyspeck.scoring.score import Score, score
from skyspeck.training.feed import Feed
from skyspeck.training.learner import Objective
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

THRESHOLDS = (0.05, 0.9)  # the range of a card's default confidence
WORTH_A_LOOK = 1.02  # times the AP


def megapixels(dataset: Dataset, view: View) -> float:
    """How much the network must look at to see all of `dataset`."""
    return sum(s.width * s.height * view.scale_for(s.width, s.height) ** 2 for s in dataset.samples) / 1e6


def thinned(dataset: Dataset, view: View, most_megapixels: float) -> Dataset:
    """`dataset`, or evenly spaced images of it if it is larger than `most_megapixels`."""
    count = len(dataset.samples)
    kept = min(count, max(8, int(count * most_megapixels / megapixels(dataset, view))))
    return replace(dataset, samples=tuple(dataset.samples[i] for i in np.arange(kept) * count // kept))


def validate(runner: Runner, dataset: Dataset) -> Score:
    return score(dataset, detect_dataset(Detector(runner, conf=SCORING_CONF), dataset), "coco")


def with_scores(card: Card, result: Score) -> Card:
    """`card` with what validation found: its scores, and the threshold of best F1."""
    scores = {"validation ap": round(result.ap, 4), "validation ap50": round(result.ap50, 4)}
    return replace(
        card, threshold=round(float(np.clip(result.best_threshold, *THRESHOLDS)), 2), scores=scores
    )


def with_second_opinion(card: Card, runner: Runner, dataset: Dataset) -> Card:
    """`card`, which holds the scores on `dataset`, asking for a second opinion if that raises them."""
    if card.view.kind == "frames":
        return card
    runner.card = replace(card, second_opinion=True)
    result = validate(runner, dataset)
    return (
        with_scores(runner.card, result) if result.ap > WORTH_A_LOOK * card.scores["validation ap"] else card
    )


@torch.no_grad()
def validation_loss(
    network: Network, dataset: Dataset, view: View, recipe: Recipe, device: torch.device
) -> float:
    """The mean loss over one epoch of `dataset`, on the same tiles at every call."""
    alone = Team(device)
    plain = replace(recipe, mosaic=0, paste=0, copies=0, mixup=0, warp=0, colour=0, compile=False)
    feed, objective = Feed(dataset, view, plain, alone), Objective(network, plain, alone)
    batches = itertools.islice(feed.batches(), math.ceil(feed.steps_per_epoch))
    return float(torch.stack([objective(pixels, batch).sum() for pixels, batch in batches]).mean())
