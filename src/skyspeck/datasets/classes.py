"""Counting several classes as one, in labels and in detections alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.suppression import by_score, without_doubles
from skyspeck.datasets.dataset import EVERY_CLASS, Dataset, chosen_classes, class_key, class_positions

Merges = Mapping[str, Sequence[str]]  # a new class, and those that it stands for


def parse_merges(merges: Mapping[str, str | Sequence[str]] | Iterable[str] | str | None) -> Merges:
    """From a mapping, or from texts such as `vehicle=car,van`."""
    if isinstance(merges, Mapping):
        pairs = list(merges.items())
    else:
        pairs = [text.partition("=")[::2] for text in ([merges] if isinstance(merges, str) else merges or ())]
    groups: dict[str, list[str]] = {}
    targets: dict[str, str] = {}
    for name, given in pairs:
        members = [
            each.strip() for each in (given.split(",") if isinstance(given, str) else given) if each.strip()
        ]
        if not (name := name.strip()) or not members:
            raise SkyspeckError(f"--merge takes NAME=A,B, such as vehicle=car,van, not {name!r}")
        for member in members:
            if (other := targets.setdefault(class_key(member), name)) != name:
                raise SkyspeckError(f"--merge puts {member!r} into both {other!r} and {name!r}")
        groups.setdefault(name, []).extend(members)
    return groups


def merge_classes(dataset: Dataset, merges: Merges) -> Dataset:
    """Classes that `merges` does not name stay as they are."""
    return _relabelled(dataset, *merged_names(dataset.classes, merges))


def keep_classes(dataset: Dataset, wanted: str | Iterable[str]) -> Dataset:
    class_ids = chosen_classes(wanted, dataset.classes, "the data")
    classes = tuple(dataset.classes[class_id] for class_id in class_ids)
    return _relabelled(dataset, classes, class_positions(dataset.classes, classes))


def merge_detections(found: Detections, merges: Merges) -> Detections:
    """An object that was reported as both a car and a van becomes one vehicle, not two."""
    classes, new_ids = merged_names(found.classes, merges)
    merged = by_score(replace(found, class_ids=new_ids[found.class_ids], classes=classes))
    kept = np.bincount(new_ids)[merged.class_ids] == 1 if len(merged) else np.zeros(0, bool)
    mixed = np.flatnonzero(~kept)
    kept[mixed[without_doubles(merged[mixed])]] = True
    return merged[kept]


def merged_names(names: Sequence[str], merges: Merges) -> tuple[tuple[str, ...], np.ndarray]:
    """The classes after merging, and where each of `names` went."""
    targets = {class_key(name): name for name in merges}
    targets |= {class_key(member): name for name, members in merges.items() for member in members}
    renamed = [targets.get(class_key(name), name) for name in names]
    classes = tuple(dict.fromkeys(renamed))
    return classes, class_positions(renamed, classes)


def _relabelled(dataset: Dataset, classes: tuple[str, ...], new_ids: np.ndarray) -> Dataset:
    """Labels whose new id is -1 go."""
    samples = []
    for sample in dataset.samples:
        kept = new_ids[sample.class_ids] >= 0
        crowd_ids = np.append(new_ids, EVERY_CLASS)[sample.ignored_class_ids]
        regions = (crowd_ids >= 0) | (sample.ignored_class_ids == EVERY_CLASS)
        samples.append(
            replace(
                sample,
                boxes=sample.boxes[kept],
                class_ids=new_ids[sample.class_ids[kept]],
                difficult=sample.difficult[kept],
                ignored=sample.ignored[regions],
                crowd_ids=crowd_ids[regions],
            )
        )
    return replace(dataset, classes=classes, samples=tuple(samples), class_numbers=())
