"""What `check` reports: counts, sizes, and the faults that only the images' pixels show."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skyspeck.core.boxes import object_sizes
from skyspeck.core.card import View
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress
from skyspeck.datasets.dataset import SIZE_BANDS, Dataset, Problem, within
from skyspeck.datasets.images import broken_image, read_image
from skyspeck.datasets.load import joined
from skyspeck.datasets.view import choose_view

SEVERITY = ("fatal", "lost", "noted")


@dataclass(frozen=True)
class Counts:
    images: int
    objects: int  # with the difficult ones
    difficult: int
    ignored: int
    empty_images: int
    classes: dict[str, int]

    @classmethod
    def of(cls, dataset: Dataset) -> Counts:
        samples, classes = dataset.samples, dataset.class_counts()
        difficult = sum(int(sample.difficult.sum()) for sample in samples)
        ignored = sum(len(sample.ignored) for sample in samples)
        empty = sum(not len(sample.boxes) for sample in samples)
        return cls(len(samples), sum(classes.values()), difficult, ignored, empty, classes)


@dataclass(frozen=True)
class Audit(Counts):
    format: str
    splits: dict[str, Counts]
    sizes: dict[str, int]  # objects in each of `SIZE_BANDS`
    median_sizes: dict[str, float]  # by class, in pixels
    view: View | None  # how training will show the images; None if there are none
    problems: list[Problem]  # the gravest first

    def to_json(self) -> dict[str, Any]:
        problems = [{**vars(problem), "file": str(problem.file)} for problem in self.problems]
        return {**asdict(replace(self, problems=[])), "problems": problems}


def audit(splits: Mapping[str, Dataset], progress: Progress) -> tuple[Audit, Dataset]:
    """The report, and all splits together without their broken images."""
    marks, broken = _fingerprints([sample.image for sample in joined(splits.values()).samples], progress)
    splits = {
        name: replace(split, samples=tuple(sample for sample in split.samples if sample.image in marks))
        for name, split in splits.items()
    }
    whole = joined(splits.values())
    problems = [*whole.problems, *broken, *_twins(splits, marks), *_untaught(splits)]
    sizes = object_sizes(np.concatenate([np.zeros((0, 4)), *(sample.boxes for sample in whole.samples)]))
    ids = np.concatenate([np.zeros(0, int), *(sample.class_ids for sample in whole.samples)])
    training = splits.get("train", whole)
    report = Audit(
        **vars(Counts.of(whole)),
        format=whole.format,
        splits={name: Counts.of(split) for name, split in splits.items()},
        sizes={name: int(within(sizes, band).sum()) for name, band in SIZE_BANDS.items()},
        median_sizes={
            whole.classes[each]: round(float(np.median(sizes[ids == each])), 1) for each in np.unique(ids)
        },
        view=choose_view(training) if training.samples else None,
        problems=sorted(problems, key=lambda problem: SEVERITY.index(problem.effect)),
    )
    return report, whole


def _fingerprints(images: list[Path], progress: Progress) -> tuple[dict[Path, bytes], list[Problem]]:
    marks, broken = {}, []
    pool = ThreadPoolExecutor(4)  # each thread may hold a whole image
    try:
        for done, (image, mark) in enumerate(
            zip(images, pool.map(_fingerprint, images), strict=True), start=1
        ):
            progress("checking images", done, len(images))
            if isinstance(mark, Problem):
                broken.append(mark)
            else:
                marks[image] = mark
    finally:
        pool.shutdown(cancel_futures=True)
    return marks, broken


def _fingerprint(image: Path) -> bytes | Problem:
    """Of the pixels, so that a copy is known under another name or other metadata. A cut file fails here."""
    try:
        pixels = read_image(image, 1 / 8)
    except SkyspeckError as error:
        return broken_image(image, error)
    return hashlib.sha256(str(pixels.shape).encode() + pixels.tobytes()).digest()


def _twins(splits: Mapping[str, Dataset], marks: Mapping[Path, bytes]) -> list[Problem]:
    first: dict[bytes, tuple[str, Path]] = {}
    problems = []
    for name, split in splits.items():
        for sample in split.samples:
            other_split, other = first.setdefault(marks[sample.image], (name, sample.image))
            if other_split != name:
                detail = f"this {name} image is identical to {other} in {other_split}, which flatters scores"
                problems.append(Problem("same image in two splits", sample.image, None, detail))
            elif other != sample.image:
                problems.append(Problem("repeated image", sample.image, None, f"identical to {other}"))
    return problems


def _untaught(splits: Mapping[str, Dataset]) -> list[Problem]:
    """Classes that will be scored but cannot be learnt, often a misspelt name."""
    taught = splits["train"].class_counts() if "train" in splits else {}
    found: dict[str, Problem] = {}
    for name, split in splits.items():
        for sample in split.samples if not all(taught.values()) else ():
            for label in (split.classes[each] for each in np.unique(sample.class_ids)):
                if not taught[label]:
                    detail = f"{label!r} is in {name} but not in train"
                    found.setdefault(label, Problem("class not in training", sample.image, None, detail))
    return list(found.values())
