"""Precision against recall, and the figures read from it."""

from typing import NamedTuple

import numpy as np

DRAWN_RECALLS = np.linspace(0, 1, 201)


class Curve(NamedTuple):
    """One point for each correct detection, by falling score."""

    recall: np.ndarray
    precision: np.ndarray  # the envelope: the best precision at this recall or beyond

    @classmethod
    def of(cls, places: np.ndarray, labels: int) -> Curve:
        """From the place, counted from 1, of each correct detection among the correct and the false."""
        correct = np.arange(1, len(places) + 1)
        return cls(correct / max(labels, 1), np.maximum.accumulate((correct / places)[::-1])[::-1])

    def at(self, recalls: np.ndarray) -> np.ndarray:
        """Precision at these recalls; zero beyond the curve's end."""
        return np.append(self.precision, 0)[np.searchsorted(self.recall, recalls)]

    def average(self, recall_points: np.ndarray | None) -> float:
        if recall_points is None:
            return float(self.precision @ np.diff(self.recall, prepend=0))
        return float(self.at(recall_points).mean())


def best_threshold(scores: np.ndarray, correct: np.ndarray, labels: int) -> float | None:
    """The lowest score to keep for the best F1, from detections by falling score; None if none is correct."""
    if not correct.any():
        return None
    f1 = correct.cumsum() / (np.arange(1, len(scores) + 1) + labels)
    cuts = np.flatnonzero(np.diff(scores, append=-np.inf))  # a threshold cannot part equal scores
    return float(scores[cuts[f1[cuts].argmax()]])
