"""What was found in one frame."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """Boxes with their scores and classes. Index it like an array: `found[found.scores > 0.5]`."""

    boxes: np.ndarray  # [N, 4] float, pixel xyxy in the upright source
    scores: np.ndarray  # [N] float, 0 to 1
    class_ids: np.ndarray  # [N] int, positions in `classes`
    classes: tuple[str, ...]

    def __post_init__(self) -> None:
        count = len(self.scores)
        if self.boxes.shape != (count, 4) or self.class_ids.shape != (count,):
            raise ValueError(
                f"{count} scores do not fit boxes {self.boxes.shape} and class ids {self.class_ids.shape}"
            )

    @classmethod
    def empty(cls, classes: tuple[str, ...]) -> Detections:
        return cls(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros(0, np.int64), classes)

    @classmethod
    def join(cls, parts: Sequence[Detections]) -> Detections:
        """The rows of one or more sets that share their classes."""
        return cls(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.class_ids for part in parts]),
            parts[0].classes,
        )

    @property
    def labels(self) -> np.ndarray:
        """The class name of each box, `[N]`."""
        return np.asarray(self.classes, dtype=str)[self.class_ids]

    def counts(self) -> Counter[str]:
        """How many boxes each class has."""
        return Counter(self.labels.tolist())

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Detections:
        return Detections(self.boxes[rows], self.scores[rows], self.class_ids[rows], self.classes)


def sharing_a_place(classes: Sequence[str], pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    """`[classes, classes]`: whether two boxes on one spot are two objects, as rider and motorbike are."""
    sharing = np.zeros((len(classes), len(classes)), bool)
    for pair in filter(set(classes).issuperset, pairs):
        first, second = map(classes.index, pair)
        sharing[first, second] = sharing[second, first] = True
    return sharing
