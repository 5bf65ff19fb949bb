"""Scoring detections against labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skyspeck.core.boxes import object_sizes
from skyspeck.core.card import Card
from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import SIZE_BANDS, Dataset, within
from skyspeck.scoring.contest import Contest, stage
from skyspeck.scoring.curves import DRAWN_RECALLS, Curve, best_threshold
from skyspeck.scoring.matching import match, postponing
from skyspeck.scoring.protocols import AT_50, AT_75, protocol_named


@dataclass(frozen=True)
class Figures:
    """Fractions from 0 to 1. Precision and recall are at IoU 0.5 and the score's `best_threshold`."""

    objects: int
    ap: float  # mean over IoU 0.5 to 0.95
    ap50: float
    ap75: float
    precision: float
    recall: float


@dataclass(frozen=True)
class Score(Figures):
    """APs are means over the classes that have labels; precision and recall pool all objects."""

    protocol: str
    images: int
    best_threshold: float  # the confidence of best F1 at IoU 0.5
    cap: int | None  # the most detections that counted, for an image (visdrone) or an image and class (coco)
    average_recall: dict[int, float]  # mean over IoU 0.5 to 0.95, by the number of detections allowed
    per_class: dict[str, Figures]  # classes without labels are left out
    per_size: dict[str, Figures]  # by `SIZE_BANDS`, in pixels of the image; empty bands are left out
    curves: dict[str, np.ndarray] = field(repr=False, compare=False)  # precision at `DRAWN_RECALLS`, IoU 0.5
    contest: Contest = field(repr=False, compare=False)
    chosen: np.ndarray = field(repr=False, compare=False)  # the label that each detection took at IoU 0.5

    @property
    def dataset(self) -> Dataset:
        return self.contest.dataset

    def to_json(self) -> dict[str, Any]:
        plain = ("protocol", "images", *Figures.__annotations__, "best_threshold", "cap")
        return {
            **{name: getattr(self, name) for name in plain},
            **{f"ar{allowed}": recall for allowed, recall in self.average_recall.items()},
            "per_class": {name: asdict(figures) for name, figures in self.per_class.items()},
            "per_size": {name: asdict(figures) for name, figures in self.per_size.items()},
        }


class Tally(NamedTuple):
    """How the detections fared on the objects of one range of sizes."""

    objects: np.ndarray  # [classes]
    weights: np.ndarray  # [classes] each one's part in a mean
    curves: list[list[Curve]]  # [thresholds][classes]
    aps: np.ndarray  # [thresholds, classes]
    chosen: np.ndarray  # [D] at IoU 0.5, as are the next two
    correct: np.ndarray  # [D] bool
    judged: np.ndarray  # [D] bool: correct or false, not excused


def score(
    dataset: Dataset,
    detections: Sequence[Detections],
    protocol: str = "coco",
    as_ordered: bool = False,
    threshold: float | None = None,
) -> Score:
    """Scores one `Detections` for each sample. Classes are matched by name; unknown ones are passed over.

    The visdrone protocol keeps each image's 500 best, or with `as_ordered` its first 500, as the official
    toolkit does with a submitted file. A `threshold` stands in for the confidence of best F1.
    """
    if not dataset.samples:
        raise SkyspeckError("there are no images to score")
    contest = stage(dataset, detections, protocol_named(protocol), as_ordered)
    found = contest.found
    counts = np.bincount(found.class_ids, minlength=len(dataset.classes))
    rows = np.split(np.argsort(found.class_ids, kind="stable"), counts.cumsum())[:-1]
    whole = _tally(contest, rows, (0, np.inf))
    best = best_threshold(found.scores[whole.judged], whole.correct[whole.judged], whole.objects.sum())
    if threshold is None:
        threshold = Card.threshold if best is None else best
    confident = found.scores >= threshold
    labelled = {name: index for index, name in enumerate(dataset.classes) if whole.objects[index]}

    def pooled(tally: Tally) -> Figures:
        return _figures(tally.objects.sum(), tally.aps @ tally.weights, tally, confident)

    def of_class(index: int) -> Figures:
        kept = rows[index][confident[rows[index]]]
        return _figures(whole.objects[index], whole.aps[:, index], whole, kept)

    sizes = object_sizes(contest.labels.boxes[contest.labels.counted])
    bands = {name: band for name, band in SIZE_BANDS.items() if within(sizes, band).any()}
    return Score(
        **asdict(pooled(whole)),
        protocol=protocol,
        images=len(dataset.samples),
        best_threshold=threshold,
        cap=contest.cap,
        average_recall={
            allowed: _average_recall(contest, whole, allowed)
            for allowed in ((1, 10, 100, contest.cap) if contest.cap else ())
        },
        per_class={name: of_class(index) for name, index in labelled.items()},
        per_size={name: pooled(_tally(contest, rows, band)) for name, band in bands.items()},
        curves={name: whole.curves[AT_50][index].at(DRAWN_RECALLS) for name, index in labelled.items()},
        contest=contest,
        chosen=whole.chosen,
    )


def _tally(contest: Contest, class_rows: list[np.ndarray], band: tuple[float, float]) -> Tally:
    """As COCO does it: a detection is excused if it takes a label of another size, or none and is of one."""
    labels, found, protocol = contest.labels, contest.found, contest.protocol
    counted = labels.counted & within(object_sizes(labels.boxes), band)
    objects = np.bincount(labels.class_ids[counted], minlength=len(class_rows))
    wanted = counted & ~labels.shared
    pairs = postponing(contest.pairs, ~wanted)
    in_band = within(object_sizes(found.boxes), band)
    curves = []
    outcomes: list[np.ndarray] = []  # at the first threshold
    for threshold in protocol.thresholds:
        chosen = match(pairs, threshold, labels.shared, len(in_band))
        correct = np.append(wanted, False)[chosen]
        judged = correct | (in_band & (chosen < 0))
        places = (np.flatnonzero(correct[rows][judged[rows]]) + 1 for rows in class_rows)
        curves.append(list(map(Curve.of, places, objects.tolist(), strict=True)))
        outcomes = outcomes or [chosen, correct, judged]
    aps = np.array([[curve.average(protocol.recall_points) for curve in row] for row in curves])
    weights = (objects > 0).astype(float)
    if protocol.weighs_classes:
        held = np.unique(labels.images[counted] * len(objects) + labels.class_ids[counted])
        weights = np.bincount(held % len(objects), minlength=len(objects)).astype(float)
    return Tally(objects, weights / max(weights.sum(), 1), curves, aps, *outcomes)


def _figures(objects: int, aps: np.ndarray, tally: Tally, kept: np.ndarray) -> Figures:
    correct, judged = int(tally.correct[kept].sum()), int(tally.judged[kept].sum())
    ap, ap50, ap75 = (min(float(value), 1.0) for value in (aps.mean(), aps[AT_50], aps[AT_75]))
    return Figures(int(objects), ap, ap50, ap75, correct / max(judged, 1), correct / max(int(objects), 1))


def _average_recall(contest: Contest, whole: Tally, allowed: int) -> float:
    labels, found = contest.labels, contest.found
    pairs = postponing(contest.pairs.take(found.ranks[contest.pairs.detections] < allowed), labels.shared)
    worth = (whole.weights / whole.objects.clip(min=1))[labels.class_ids[~labels.shared]]
    gains = np.zeros(len(labels.shared) + 1)  # the last stands for no label
    gains[:-1][~labels.shared] = worth
    matches = (match(pairs, at, labels.shared, len(found.ranks)) for at in contest.protocol.thresholds)
    return float(np.mean([gains[chosen].sum() for chosen in matches]))
