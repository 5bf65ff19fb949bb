"""What a look at one scale says about that scale, and how looks at several become one result.

Judgements rest on boxes at or above the model's threshold, so that `--conf` never changes the scale.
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

LEAST_EVIDENCE = 0.5  # about one confident box, or several doubtful ones
COARSER_WINS, FINER_WINS = 0.75, 1.2  # times the evidence: a finer look finds more false alarms too
LESSER_TRUST = 0.85  # in the scores of any look but the best


class Look:
    """The boxes found at one scale, in pixels of the frame."""

    def __init__(self, scale: float, found: Detections, card: Card) -> None:
        self.scale, self.found, self.card = scale, found, card
        self.sizes = object_sizes(found.boxes) * scale
        sure = found.scores >= card.threshold
        self._sure_sizes, self._margins = self.sizes[sure], found.scores[sure] - card.threshold
        self.evidence = float(self._margins.sum())
        self.is_blank = self.evidence < LEAST_EVIDENCE

    @property
    def has_large_objects(self) -> bool:
        """Whether any object is very large."""
        return bool((self._sure_sizes > VERY_LARGE * self.card.view.object_sizes[2]).any())

    @property
    def has_tiny_objects(self) -> bool:
        """Whether the typical object is tiny. Sure boxes run large, so at the right scale it seldom is."""
        if self.is_blank:
            return False
        typical = np.exp(np.average(np.log1p(self._sure_sizes), weights=self._margins)) - 1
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
