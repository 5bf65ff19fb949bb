"""What went wrong at a score's best threshold and IoU 0.5."""

from dataclasses import dataclass

import numpy as np

from skyspeck.core.boxes import iou, object_sizes
from skyspeck.scoring.contest import Contest
from skyspeck.scoring.matching import LEAST_OVERLAP, by_preference, match, overlapping
from skyspeck.scoring.score import Score


@dataclass(frozen=True, eq=False)
class Mistakes:
    """Each array holds rows of the contest's labels or detections."""

    contest: Contest
    hits: np.ndarray  # labels that were found
    misses: np.ndarray  # labels that were not
    false_alarms: np.ndarray  # detections
    reachable: np.ndarray  # labels that were found at any score, however low

    @classmethod
    def of(cls, score: Score) -> Mistakes:
        labels, chosen = score.contest.labels, score.chosen
        confident = score.contest.found.scores >= score.best_threshold
        correct = np.append(~labels.shared, False)[chosen]
        hits = chosen[correct & confident]
        misses = np.setdiff1d(np.flatnonzero(labels.counted), hits, assume_unique=True)
        return cls(score.contest, hits, misses, np.flatnonzero(confident & (chosen < 0)), chosen[correct])

    def confusion(self) -> np.ndarray:
        """Counts by true class (rows) and detected class (columns); the last of each stands for nothing.

        A false alarm that lies on a missed object of another class is counted once, as a confusion.
        """
        labels, found, nothing = self.contest.labels, self.contest.found, len(self.contest.dataset.classes)
        alarms, misses = self.false_alarms, self.misses
        never = np.zeros(len(misses), bool)
        pairs = overlapping(
            found.boxes[alarms], found.images[alarms], labels.boxes[misses], labels.images[misses], iou
        )
        pairs = pairs.take(
            found.class_ids[alarms[pairs.detections]] != labels.class_ids[misses[pairs.labels]]
        )
        mistaken = match(by_preference(pairs), LEAST_OVERLAP, never, len(alarms))
        unseen = np.delete(misses, mistaken[mistaken >= 0])
        counts = np.zeros((nothing + 1, nothing + 1), int)
        np.add.at(counts, (labels.class_ids[self.hits],) * 2, 1)
        np.add.at(
            counts, (np.append(labels.class_ids[misses], nothing)[mistaken], found.class_ids[alarms]), 1
        )
        np.add.at(counts, (labels.class_ids[unseen], nothing), 1)
        return counts

    def by_size(self, edges: np.ndarray) -> tuple[np.ndarray, ...]:
        """Between each two sizes: the objects, those found, and those found at any score."""
        sizes = object_sizes(self.contest.labels.boxes).clip(edges[0], edges[-1])
        parts = (self.contest.labels.counted, self.hits, self.reachable)
        return tuple(np.histogram(sizes[rows], edges)[0] for rows in parts)

    def worst_images(self, count: int) -> list[int]:
        """The samples with most misses and false alarms."""
        faulty = [self.contest.labels.images[self.misses], self.contest.found.images[self.false_alarms]]
        faults = np.bincount(np.concatenate(faulty))
        return [int(image) for image in np.argsort(-faults, kind="stable")[:count] if faults[image]]
