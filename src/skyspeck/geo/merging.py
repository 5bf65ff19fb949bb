"""From sightings to objects. The nearest are joined first, but never two that one view shows side by side."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skyspeck.core.card import Card
from skyspeck.core.detections import sharing_a_place
from skyspeck.geo.sightings import Sightings

NEIGHBOURS = 12
LIKE_SIZE = 1.8  # sightings of different classes are one object only if their lengths are within this factor
SHARED_VIEWS = 1 / 3  # under this share of their views, two clusters seen together were a doubled box
WIDEST_REACH = 25.0  # metres, between views that are not aligned


@dataclass(frozen=True, eq=False)
class Objects:
    """A row for each object."""

    best: Sightings  # its clearest sighting, with the place, class and error that all of them together give
    sightings: np.ndarray  # how many views it was found in


def merge(seen: Sightings, card: Card) -> Objects:
    """Whole sightings go first, as they place an object well; those cut by an edge join where they can."""
    apart = sharing_a_place(card.classes, card.overlapping)
    labels = np.arange(len(seen))
    for with_cut, across_groups in ((False, False), (False, False), (True, False), (True, True)):
        if len(best := _summarise(seen, labels).best) < 2:
            break
        pairs = _pairs(best, apart, with_cut, across_groups)
        # A group has told its own objects apart, just as a view has.
        labels = _join(labels, pairs, seen.group if across_groups else seen.view)
    return _summarise(seen, labels)


def _summarise(seen: Sightings, labels: np.ndarray) -> Objects:
    order = np.lexsort((-seen.scores, seen.cut, labels))
    best = seen[order[np.unique(labels[order], return_index=True)[1]]]
    if not len(best):
        return Objects(best, np.zeros(0, int))
    counted = seen.cut <= best.cut[labels]  # cut sightings have a say only where there is no other
    weights = counted / seen.errors**2
    for axis in range(3):
        best.places[:, axis] = np.bincount(labels, weights * seen.places[:, axis]) / np.bincount(
            labels, weights
        )
    np.minimum.at(best.errors, labels[counted], seen.errors[counted])
    votes = np.zeros((len(best), seen.class_ids.max() + 1))
    np.add.at(votes, (labels, seen.class_ids), counted * (seen.scores + 1e-6))
    best.class_ids[:] = votes.argmax(1)
    np.maximum.at(best.scores, labels, seen.scores)
    views = seen.view.max() + 1
    return Objects(best, np.bincount(np.unique(labels * views + seen.view) // views))


def _pairs(best: Sightings, apart: np.ndarray, with_cut: bool, across_groups: bool) -> np.ndarray:
    """Clusters that could be one object, `[N, 2]`, likeliest first."""
    places = best.places[:, :2]
    distances, nearest = KDTree(places).query(places, min(NEIGHBOURS, len(best)))
    a, b, distances = np.arange(len(best)).repeat(nearest.shape[1]), nearest.ravel(), distances.ravel()
    shorter = np.where(best.lengths[a] < best.lengths[b], a, b)
    longest, cut = np.maximum(best.lengths[a], best.lengths[b]), best.cut[a] | best.cut[b]
    reach = best.slack[a] + best.slack[b] + cut * longest / 4
    if across_groups:
        reach += np.hypot(best.errors[a], best.errors[b]).clip(max=WIDEST_REACH)
    same_class = best.class_ids[a] == best.class_ids[b]
    like_size = (longest < LIKE_SIZE * best.lengths[shorter]) | (
        best.cut[shorter] & (distances < longest / 2)
    )
    possible = (
        (a != b)
        & (distances < reach)
        & ((best.group[a] != best.group[b]) == across_groups)
        & (same_class | (like_size & ~apart[best.class_ids[a], best.class_ids[b]]))
        & (with_cut | ~cut)
    )
    order = np.argsort((distances * np.where(same_class, 1, 1.5))[possible], kind="stable")
    return np.column_stack([a, b])[possible][order]


def _join(labels: np.ndarray, pairs: np.ndarray, witnesses: np.ndarray) -> np.ndarray:
    """New labels, from 0 up, after joining each pair in turn unless a witness saw them as two."""
    parents = list(range(labels.max() + 1))
    seen_by: list[set[int]] = [set() for _ in parents]
    for label, witness in zip(labels.tolist(), witnesses.tolist(), strict=True):
        seen_by[label].add(witness)

    def root(label: int) -> int:
        while parents[label] != label:
            label = parents[label]
        return label

    for a, b in pairs.tolist():
        small, large = root(a), root(b)
        if len(seen_by[small]) > len(seen_by[large]):
            small, large = large, small
        if small != large and len(seen_by[small] & seen_by[large]) < SHARED_VIEWS * len(seen_by[small]):
            parents[small] = large
            seen_by[large] |= seen_by[small]
    return np.unique([root(label) for label in range(len(parents))], return_inverse=True)[1][labels]
