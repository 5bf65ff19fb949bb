"""All images' labels and detections as flat tables, with a protocol's rules applied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from skyspeck.core.boxes import coverage, iou
from skyspeck.core.detections import Detections
from skyspeck.datasets.dataset import EVERY_CLASS, Dataset, class_positions
from skyspeck.scoring.matching import Pairs, by_preference, first_choices, overlapping
from skyspeck.scoring.protocols import USUAL_CAP, Protocol
from skyspeck.scoring.regions import masked


class Labels(NamedTuple):
    images: np.ndarray  # [L] positions among the samples
    class_ids: np.ndarray  # [L]
    boxes: np.ndarray  # [L, 4]
    counted: np.ndarray  # [L] bool: counts towards recall
    shared: np.ndarray  # [L] bool: excuses any number of detections, and is found by none


class Found(NamedTuple):
    """Detections by falling score. Ties keep the order of the images, as in the official scorers."""

    images: np.ndarray  # [D]
    class_ids: np.ndarray  # [D] positions among the dataset's classes
    boxes: np.ndarray  # [D, 4]
    scores: np.ndarray  # [D]
    ranks: np.ndarray  # [D] place among the detections that share a cap


@dataclass(frozen=True, eq=False)
class Contest:
    dataset: Dataset
    protocol: Protocol
    labels: Labels  # the objects, then the ignored regions
    found: Found
    pairs: Pairs  # in order of preference
    cap: int | None


def stage(
    dataset: Dataset, detections: Sequence[Detections], protocol: Protocol, as_ordered: bool
) -> Contest:
    labels, regions_from = _labels(dataset, protocol)
    groups = labels.images * len(dataset.classes) + labels.class_ids
    most = int(np.unique(groups[:regions_from], return_counts=True)[1].max(initial=0))
    crowded = protocol.cap == "image and class" and most > USUAL_CAP
    cap = None if protocol.cap is None else 2 * most if crowded else USUAL_CAP
    found = _found(dataset, detections, protocol, cap, as_ordered)
    # Pairing is quicker while each image's detections still lie together, so they are sorted afterwards.
    pairs = _pairs(labels, regions_from, found, protocol, len(dataset.classes))
    order = np.argsort(-found.scores, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    pairs = by_preference(pairs._replace(detections=places[pairs.detections]))
    return Contest(dataset, protocol, labels, Found(*(column[order] for column in found)), pairs, cap)


def _labels(dataset: Dataset, protocol: Protocol) -> tuple[Labels, int]:
    """The table, and the row at which its ignored regions start."""
    objects, regions = [], []
    for index, sample in enumerate(dataset.samples):
        kept = ~masked(sample.boxes, sample) if protocol.masks_regions else slice(None)
        shared = sample.difficult[kept] & (protocol.difficult != "counted")
        counted = ~shared | (protocol.difficult == "absorbing")
        objects.append(
            (np.full(len(shared), index), sample.class_ids[kept], sample.boxes[kept], counted, shared)
        )
        if not protocol.masks_regions:
            always = np.ones(len(sample.ignored), bool)
            regions.append(
                (np.full(len(always), index), sample.ignored_class_ids, sample.ignored, ~always, always)
            )
    labels = Labels(*map(np.concatenate, zip(*objects, *regions, strict=True)))
    return labels._replace(boxes=labels.boxes.astype(float)), sum(len(part[0]) for part in objects)


def _found(
    dataset: Dataset, detections: Sequence[Detections], protocol: Protocol, cap: int | None, as_ordered: bool
) -> Found:
    positions = cache(lambda names: class_positions(names, dataset.classes))
    parts = []
    for index, (sample, each) in enumerate(zip(dataset.samples, detections, strict=True)):
        boxes, class_ids = each.boxes.astype(float), positions(each.classes)[each.class_ids]
        if as_ordered and protocol.cap == "image":
            rows = np.arange(len(each))
        else:
            rows = np.argsort(-each.scores, kind="stable")
            rows = rows[class_ids[rows] >= 0]
        if protocol.masks_regions:
            rows = rows[~masked(boxes[rows], sample)]
        ranks = _ranks(class_ids[rows]) if protocol.cap == "image and class" else np.arange(len(rows))
        kept = (class_ids[rows] >= 0) & (ranks < (cap or np.inf))
        rows = rows[kept]
        parts.append(
            (np.full(len(rows), index), class_ids[rows], boxes[rows], each.scores[rows], ranks[kept])
        )
    return Found(*map(np.concatenate, zip(*parts, strict=True)))


def _ranks(groups: np.ndarray) -> np.ndarray:
    """How many earlier rows are in the same group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _pairs(labels: Labels, regions_from: int, found: Found, protocol: Protocol, classes: int) -> Pairs:
    """Objects pair by IoU; whatever absorbs detections, by the share of the detection that it covers."""
    absorbs = labels.shared & (protocol.difficult == "absorbing")
    absorbs[regions_from:] = True
    grow = np.array([0, 0, 1, 1]) * protocol.inclusive_pixels

    rows = np.flatnonzero(~absorbs)
    groups = (labels.images * classes + labels.class_ids)[rows]
    found_groups = found.images * classes + found.class_ids
    label_rows, found_rows, overlaps = overlapping(
        labels.boxes[rows] + grow, groups, found.boxes + grow, found_groups, iou
    )
    objects = Pairs(found_rows, rows[label_rows], overlaps)
    if not protocol.second_choices:
        objects = objects.take(np.lexsort((objects.labels, -objects.overlaps, objects.detections)))
        objects = objects.take(first_choices(objects.detections))

    rows = np.flatnonzero(absorbs)
    near = np.flatnonzero(np.isin(found.images, labels.images[rows]))
    found_rows, label_rows, overlaps = overlapping(
        found.boxes[near], found.images[near], labels.boxes[rows], labels.images[rows], coverage
    )
    covered = Pairs(near[found_rows], rows[label_rows], overlaps)
    hidden = labels.class_ids[covered.labels]
    covered = covered.take((hidden == EVERY_CLASS) | (hidden == found.class_ids[covered.detections]))
    return Pairs(*map(np.concatenate, zip(objects, covered, strict=True)))
