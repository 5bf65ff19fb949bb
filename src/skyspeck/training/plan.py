"""From what the user asked for to the record of a new run."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from skyspeck.core.card import View
from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.view import choose_view
from skyspeck.nn.network import Network
from skyspeck.training.recipe import Recipe, fitted_to_objects, recipe_for
from skyspeck.training.record import Record
from skyspeck.training.start import VISDRONE_TERMS, announce_terms, overlapping_classes, starting_network
from skyspeck.training.team import Team

DEFAULT_MINUTES = 15.0  # for speck's recipe; the papers' recipes run their own number of epochs


def digest(dataset: Dataset) -> str:
    """Names the labels, wherever their folder lies."""
    hashed = hashlib.sha256(repr(dataset.classes).encode())
    for sample in dataset.samples:
        hashed.update(sample.boxes.astype("<f4").tobytes() + sample.class_ids.astype("<i8").tobytes())
    return hashed.hexdigest()[:16]


def plan_run(
    dataset: Dataset,
    team: Team,
    *,
    model: str | Path,
    recipe_name: str | None,
    settings: Mapping[str, Any],
    minutes: float | None,
    epochs: float | None,
    teacher: Path | None,
    teacher_terms: tuple[str, ...],
    terms: str | None,
    ground_resolution: float | None,
) -> tuple[Network, Record]:
    torch.manual_seed(Recipe().changed(settings).seed)
    network, card = starting_network(model, dataset.classes)
    view = choose_view(dataset)
    recipe = recipe_for(card.architecture, recipe_name, team.device.type == "cuda")
    recipe = fitted_to_objects(recipe, view).changed(settings)
    if recipe.sees == "frames":
        view = View("frames", recipe.side)
    if minutes is None and epochs is None and recipe.sees == "windows":
        minutes = DEFAULT_MINUTES

    from_visdrone = (VISDRONE_TERMS,) if dataset.format == "visdrone" else ()
    inherited = tuple(dict.fromkeys((*card.terms, *teacher_terms, *from_visdrone)))
    announce_terms(inherited)
    card = replace(
        card,
        view=view,
        ground_resolution=ground_resolution and ground_resolution / view.scale,
        overlapping=overlapping_classes(dataset),
        terms=(*inherited, terms) if terms else inherited,
        origin=f"{len(dataset.samples)} images in {dataset.format} format, starting from {card.origin}",
    )
    teacher_path = str(teacher) if teacher else None
    return network, Record(card, recipe, digest(dataset), minutes, epochs or recipe.epochs, teacher_path)
