"""Finding a data set's images, their labels and its splits, however its folders are arranged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.labels import Labels
from skyspeck.datasets.naming import SPLITS
from skyspeck.datasets.recognise import FORMATS, by_format
from skyspeck.media.photo import PHOTO_SUFFIXES
from skyspeck.media.sources import files_under

LABEL_SUFFIXES = frozenset({".txt", ".xml", ".json"})

Entry = tuple[Path, Callable[[], Labels]]  # an image, and how to read its labels


@dataclass
class Listing:
    """One split, before any image or per-image label file is opened."""

    entries: list[Entry] = field(default_factory=list)
    classes: list[tuple[str, str]] = field(default_factory=list)  # number and name, where they are declared
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    format: str
    splits: dict[str, Callable[[], Listing]]  # called only if wanted: a COCO index takes long to parse


@dataclass(frozen=True)
class Inventory:
    root: Path
    images: list[Path]
    labels: dict[str | None, list[Path]]  # by format

    @classmethod
    def of(cls, root: Path, *others: Path) -> Inventory:
        folders = dict.fromkeys((root, *others))
        outermost = [each for each in folders if not any(parent in folders for parent in each.parents)]
        files = [file for each in outermost for file in files_under(each, PHOTO_SUFFIXES | LABEL_SUFFIXES)]
        images = [file for file in files if file.suffix.lower() in PHOTO_SUFFIXES]
        return cls(root, images, by_format(file for file in files if file.suffix.lower() in LABEL_SUFFIXES))

    @property
    def formats(self) -> list[str]:
        return [name for name in FORMATS if name in self.labels]


def named_splits(found: dict[str | None, list[Path]]) -> tuple[dict[str, list[Path]], list[Path]]:
    """Files by split, and those left over. Beside val or test alone, unplaced files are for training."""
    unplaced = found.get(None, [])
    splits = {split: found[split] for split in SPLITS if found.get(split)}
    if not unplaced or "train" in splits:
        return splits, unplaced
    return {"train" if splits else "all": unplaced, **splits}, []
