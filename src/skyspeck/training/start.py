"""Where a run starts: a new network, or a trained one fitted to the user's classes."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np

from skyspeck.core.boxes import iou
from skyspeck.core.card import Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset, class_positions
from skyspeck.nn.checkpoint import load_model
from skyspeck.nn.network import Network
from skyspeck.nn.presets import SPECKS, build_network
from skyspeck.runtime.formats import find_model, names_a_file

logger = logging.getLogger(__name__)

VISDRONE_TERMS = (
    "Trained on VisDrone (AISKYEYE team, Tianjin University; CC BY-NC-SA 3.0): non-commercial use only."
)
SHARED_PLACE_IOU = 0.5
SHARED_PLACE_SHARE = 0.02  # of the rarer class's labels; fewer overlaps than this are slips of the labeller
CROWD = 500  # labels of one image that are compared with each other


def trained_network(model: str | Path) -> tuple[Network, Card]:
    """A bundled model, a run's folder or a file, with weights that can be trained."""
    path, kind = find_model(model, prefer="torch")
    if kind != "torch":
        raise SkyspeckError(
            f"{path} can only be run: train from the {path.stem}.safetensors that came with it"
        )
    return load_model(path)


def starting_network(model: str | Path, classes: tuple[str, ...]) -> tuple[Network, Card]:
    """The network for `classes`, and a card with its architecture, inherited terms and origin."""
    if model in SPECKS or not names_a_file(model):
        return _new_network(str(model), len(classes)), Card(str(model), classes, origin=f"a new {model}")
    parent, card = trained_network(model)
    network = build_network(card.architecture, len(classes))
    known = class_positions(classes, card.classes)
    rows = np.flatnonzero(known >= 0)
    for old, new in zip(parent.classifiers(), network.classifiers(), strict=True):
        for old_part, new_part in zip(old.parameters(), new.parameters(), strict=True):
            new_part.data[rows] = old_part.data[known[rows]]
        old.weight, old.bias = new.weight, new.bias
    network.load_state_dict(parent.state_dict())
    name = Path(model).name
    return network, Card(card.architecture, classes, terms=card.terms, origin=f"{name} ({card.origin})")


def _new_network(architecture: str, classes: int) -> Network:
    try:
        return build_network(architecture, classes, pretrained=True)
    except OSError as error:
        raise SkyspeckError(
            f"{architecture} starts from ImageNet weights, which could not be downloaded from Hugging Face: "
            "go online once, or leave out --model to fine-tune the bundled model"
        ) from error


def announce_terms(inherited: tuple[str, ...]) -> None:
    if not inherited:
        logger.info("The result inherits no terms but those of your own data.")
        return
    logger.warning("The result inherits these terms: %s", " ".join(inherited))
    if VISDRONE_TERMS in inherited:
        logger.warning(
            "A model started with --model speck-n, on your own data, inherits none of VisDrone's terms."
        )


def overlapping_classes(dataset: Dataset) -> tuple[tuple[str, str], ...]:
    """Pairs of classes whose labels often share a place, such as a rider and the motorbike."""
    pairs: Counter[tuple[int, int]] = Counter()
    totals = np.zeros(len(dataset.classes), int)
    for sample in dataset.samples:
        boxes, ids = sample.boxes[:CROWD], sample.class_ids[:CROWD]
        totals += np.bincount(ids, minlength=len(totals))
        first, second = np.nonzero(
            (iou(boxes[:, None], boxes[None]) > SHARED_PLACE_IOU) & (ids[:, None] < ids)
        )
        pairs.update(zip(ids[first].tolist(), ids[second].tolist(), strict=True))
    return tuple(
        (dataset.classes[a], dataset.classes[b])
        for (a, b), count in sorted(pairs.items())
        if count >= max(3, SHARED_PLACE_SHARE * min(totals[a], totals[b]))
    )


def load_teacher(
    model: str | Path | None, classes: tuple[str, ...]
) -> tuple[Network | None, tuple[str, ...]]:
    """The teacher, if there is one, and the terms that it passes on."""
    if model is None:
        return None, ()
    network, card = trained_network(model)
    if card.classes != classes:
        raise SkyspeckError(
            f"the teacher knows {', '.join(card.classes)}, but the data has {', '.join(classes)}"
        )
    return network, card.terms
