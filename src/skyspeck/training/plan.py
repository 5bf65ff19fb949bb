"""From what the user asked for to a run that is ready to go, whether new or resumed."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from skyspeck.core.card import View
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.view import choose_view
from skyspeck.nn.network import Network
from skyspeck.nn.presets import build_network
from skyspeck.training.recipe import Recipe, fitted_to_objects, recipe_for
from skyspeck.training.record import Record
from skyspeck.training.start import (
    VISDRONE_TERMS,
    announce_terms,
    load_teacher,
    overlapping_classes,
    starting_network,
)
from skyspeck.training.team import Team

DEFAULT_MINUTES = 15.0  # for speck's recipe; the papers' recipes run their own number of epochs


@dataclass(frozen=True)
class Request:
    """The arguments of `skyspeck.train` that shape a run."""

    model: str | Path
    recipe: str | None
    settings: Mapping[str, Any]
    minutes: float | None
    epochs: float | None
    teacher: str | Path | None
    terms: str | None
    ground_resolution: float | None


@dataclass(frozen=True)
class Plan:
    network: Network
    teacher: Network | None
    record: Record
    state: Mapping[str, Tensor] = field(default_factory=dict)  # a checkpoint's tensors, if the run is resumed


def digest(dataset: Dataset) -> str:
    """Names the labels, wherever their folder lies."""
    hashed = hashlib.sha256(repr(dataset.classes).encode())
    for sample in dataset.samples:
        hashed.update(sample.boxes.astype("<f4").tobytes() + sample.class_ids.astype("<i8").tobytes())
    return hashed.hexdigest()[:16]


def new_plan(asked: Request, dataset: Dataset, team: Team) -> Plan:
    teacher, teacher_terms = load_teacher(asked.teacher, dataset.classes)
    torch.manual_seed(Recipe().changed(asked.settings).seed)
    network, card = starting_network(asked.model, dataset.classes)
    if teacher and type(teacher) is not type(network):
        raise SkyspeckError("a teacher must be of the student's family, such as speck-s for speck-n")
    view = choose_view(dataset)
    recipe = recipe_for(card.architecture, asked.recipe, team.device.type == "cuda")
    recipe = fitted_to_objects(recipe, view).changed(asked.settings)
    if recipe.sees == "frames":
        view = View("frames", recipe.side)
    minutes = asked.minutes
    if minutes is None and asked.epochs is None and recipe.sees == "windows":
        minutes = DEFAULT_MINUTES

    from_visdrone = (VISDRONE_TERMS,) if dataset.format == "visdrone" else ()
    inherited = tuple(dict.fromkeys((*card.terms, *teacher_terms, *from_visdrone)))
    announce_terms(inherited)
    card = replace(
        card,
        view=view,
        ground_resolution=asked.ground_resolution and asked.ground_resolution / view.scale,
        overlapping=overlapping_classes(dataset),
        terms=(*inherited, asked.terms) if asked.terms else inherited,
        origin=f"{len(dataset.samples)} images in {dataset.format} format, starting from {card.origin}",
    )
    teacher_name = str(asked.teacher) if asked.teacher else None
    record = Record(card, recipe, digest(dataset), minutes, asked.epochs or recipe.epochs, teacher_name)
    return Plan(network, teacher, record)


def resumed_plan(asked: Request, dataset: Dataset, checkpoint: Path) -> Plan:
    """The run keeps its model, recipe and budget, and refuses to go on with other labels."""
    record, state = Record.load(checkpoint)
    start_from = f"--model {checkpoint.parent}"
    if record.data != digest(dataset):
        raise SkyspeckError(
            f"{checkpoint.parent} began on other labels; to go on from its weights use {start_from}"
        )
    other_epochs = asked.epochs and (record.minutes or asked.epochs != record.epochs)
    if asked.minutes not in (None, record.minutes) or other_epochs:
        raise SkyspeckError(f"a resumed run keeps its budget; to train for longer use {start_from}")
    network = build_network(record.card.architecture, len(record.card.classes))
    return Plan(network, load_teacher(record.teacher, dataset.classes)[0], record, state)
