"""What a look at one scale says about that scale.

Judgements rest on scores that are fixed by the model's threshold, so `--conf` never changes the scale.
"""

import numpy as np

from skyspeck.core.boxes import object_sizes
from skyspeck.core.card import Card
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import least_voter

# Sizes as the network sees them, against those that it was trained on.
TINY = 0.9  # times the median
VERY_LARGE = 2.0  # times the 95th percentile

HINT_SHARE = 0.75  # of the model's threshold: the least score that hints at an object
LEAST_EVIDENCE = 0.5  # about one confident box, or several doubtful ones
MOSTLY = 0.55  # of the doubt
COARSER_WINS, FINER_WINS = 0.75, 1.2  # times the evidence: a finer look finds more false alarms too


class Look:
    """The boxes found at one scale, in pixels of the frame. With a `region`, only those inside it."""

    def __init__(
        self, scale: float, mirrored: bool, found: Detections, card: Card, region: np.ndarray | None = None
    ) -> None:
        self.scale, self.mirrored, self.card, self.region = scale, mirrored, card, region
        self.found = found = found if region is None else found[self.covers(found.boxes)]
        self.sizes = object_sizes(found.boxes) * scale
        self._very_large = self.sizes > VERY_LARGE * card.view.object_sizes[2]
        self._sure = found.scores >= card.threshold
        self._hinted = found.scores >= HINT_SHARE * card.threshold
        self._margins = found.scores[self._sure] - card.threshold
        self.evidence = float(self._margins.sum())
        self.is_blank = self.evidence < LEAST_EVIDENCE

    def covers(self, boxes: np.ndarray) -> np.ndarray:
        if self.region is None:
            return np.ones(len(boxes), bool)
        return np.all((boxes[:, :2] >= self.region[:2]) & (boxes[:, 2:] <= self.region[2:]), axis=1)

    @property
    def hints_at_anything(self) -> bool:
        return bool(self._hinted.any())

    @property
    def hints_at_large(self) -> bool:
        """Whether any object may be very large. Out of its range, a network is seldom sure."""
        return bool(self._very_large[self._hinted].any())

    @property
    def large_share(self) -> float:
        """The share of the evidence that comes from very large objects."""
        return float(self._margins[self._very_large[self._sure]].sum()) / (self.evidence or 1)

    @property
    def has_tiny_objects(self) -> bool:
        """Whether the typical object is tiny. Sure boxes run large, so at the right scale it seldom is."""
        if self.is_blank:
            return False
        typical = np.exp(np.average(np.log1p(self.sizes[self._sure]), weights=self._margins)) - 1
        return bool(typical < TINY * self.card.view.object_sizes[1])

    @property
    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """For each box, how uncertain it is, and the part of that which a closer look could settle."""
        scores = self.found.scores
        doubts = scores * (1 - scores) * (scores >= least_voter(self.card))
        return doubts, doubts / (1 + (self.sizes / (TINY * self.card.view.object_sizes[1])) ** 3)

    @property
    def doubts_mostly_tiny(self) -> bool:
        doubts, of_tiny = self.doubts
        return bool(of_tiny.sum() > MOSTLY * doubts.sum())

    def rivals(self, finer: Look) -> bool:
        return not self.is_blank and self.evidence > COARSER_WINS * finer.evidence

    def beats(self, coarser: Look) -> bool:
        return self.evidence > FINER_WINS * coarser.evidence
