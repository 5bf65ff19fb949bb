"""What a look at one scale says about that scale, and how looks at several become one result.

Judgements rest on scores that are fixed by the model's threshold, so `--conf` never changes the scale.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyspeck.core.card import Card
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import suppress
from skyspeck.datasets.dataset import object_sizes

# Sizes as the network sees them, against those that it was trained on.
TINY = 0.9  # times the median
LARGE = 1.6  # times the 95th percentile: a coarser look, if there is one, places such a box better
VERY_LARGE = 2.0  # and such a box is worth taking one for

HINT_SHARE = 0.75  # of the model's threshold: the least score that hints at a very large object
LEAST_EVIDENCE = 0.5  # about one confident box, or several doubtful ones
COARSER_WINS, FINER_WINS = 0.75, 1.2  # times the evidence: a finer look finds more false alarms too
LESSER_TRUST = 0.85  # in the scores of any look but the best


class Look:
    """The boxes found at one scale, in pixels of the frame."""

    def __init__(self, scale: float, found: Detections, card: Card) -> None:
        self.scale, self.found, self.card = scale, found, card
        self.sizes = object_sizes(found.boxes) * scale
        self._very_large = self.sizes > VERY_LARGE * card.view.object_sizes[2]
        self._sure = found.scores >= card.threshold
        self._margins = found.scores[self._sure] - card.threshold
        self.evidence = float(self._margins.sum())
        self.is_blank = self.evidence < LEAST_EVIDENCE

    @property
    def hints_at_large(self) -> bool:
        """Whether any object may be very large. Out of its range, a network is seldom sure."""
        hinted = self.found.scores >= HINT_SHARE * self.card.threshold
        return bool(self._very_large[hinted].any())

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

    def rivals(self, finer: "Look") -> bool:
        return not self.is_blank and self.evidence > COARSER_WINS * finer.evidence

    def beats(self, coarser: "Look") -> bool:
        return self.evidence > FINER_WINS * coarser.evidence


def combine(looks: Sequence[Look], best: Look) -> Detections:
    """The best look's boxes, with the small ones of finer looks and the large ones of coarser."""
    if len(looks) == 1:
        return best.found
    _, median, large = best.card.view.object_sizes
    parts = []
    for look in looks:
        least = median if look.scale < best.scale else 0
        most = 2 * median if look.scale > best.scale else LARGE * large
        rows = look.found[(look.sizes >= least) & ((look.sizes <= most) | (look is looks[-1]))]
        parts.append(rows if look is best else replace(rows, scores=rows.scores * np.float32(LESSER_TRUST)))
    return suppress(Detections.join(parts), best.card)
