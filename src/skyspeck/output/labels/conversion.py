"""A whole data set as YOLO, COCO or VOC, and what each of them cannot hold."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from skyspeck.core.progress import Progress
from skyspeck.datasets.dataset import EVERY_CLASS, Dataset, Sample
from skyspeck.datasets.load import joined
from skyspeck.datasets.naming import folded
from skyspeck.output.labels.coco import coco_index
from skyspeck.output.labels.folder import bare_stems, write_text
from skyspeck.output.labels.text import voc_text, yolo_rows

Splits = Mapping[str, Dataset]
Place = Callable[[Sample, Path], None]  # copies a sample's image into a folder


def _yolo(folder: Path, splits: Splits, names: Mapping[Path, Path], place: Place) -> None:
    description: dict[str, object] = {}
    for split, dataset in splits.items():
        part = "" if split == "all" else split
        description[part or "train"] = Path("images", part).as_posix()
        for sample in dataset.samples:
            place(sample, folder / "images" / part)
            rows = yolo_rows(sample.boxes, sample.class_ids, sample.width, sample.height)
            file = folder / "labels" / part / names[sample.image].with_suffix(".txt")
            write_text(file, "".join(f"{row}\n" for row in rows))
    description["names"] = dict(enumerate(dataset.classes))
    write_text(folder / "data.yaml", yaml.safe_dump(description, allow_unicode=True, sort_keys=False))


def _coco(folder: Path, splits: Splits, names: Mapping[Path, Path], place: Place) -> None:
    for split, dataset in splits.items():
        part = "" if split == "all" else split
        file = folder / "annotations" / (f"instances_{part}.json" if part else "instances.json")
        samples = sorted(
            dataset.samples, key=lambda sample: names[sample.image]
        )  # as `detect` will number them
        with coco_index(file, dataset.classes, [str(names[sample.image]) for sample in samples]) as index:
            for sample in samples:
                place(sample, folder / "images" / part)
                # A crowd hides one class, so a region that hides all is written once for each.
                hidden = sample.ignored_class_ids[:, None]
                regions, crowds = np.nonzero(
                    (hidden == EVERY_CLASS) | (hidden == np.arange(len(dataset.classes)))
                )
                boxes, class_ids = (
                    np.vstack([sample.boxes, sample.ignored[regions]]),
                    np.r_[sample.class_ids, crowds],
                )
                iscrowd = [0] * len(sample.boxes) + [1] * len(crowds)
                index.add(
                    str(names[sample.image]), sample.width, sample.height, boxes, class_ids, iscrowd=iscrowd
                )


def _voc(folder: Path, splits: Splits, names: Mapping[Path, Path], place: Place) -> None:
    for split, dataset in splits.items():
        for sample in dataset.samples:
            place(sample, folder / "JPEGImages")
            name = names[sample.image]
            write_text(
                folder / "Annotations" / name.with_suffix(".xml"),
                voc_text(sample, dataset.classes, name.name),
            )
        if split != "all":
            listed = "".join(f"{names[sample.image].stem}\n" for sample in dataset.samples)
            write_text(folder / "ImageSets" / "Main" / f"{split}.txt", listed)


class Target(NamedTuple):
    write: Callable[[Path, Splits, Mapping[Path, Path], Place], None]
    results: tuple[str, ...]


TARGETS = {
    "yolo": Target(_yolo, ("data.yaml", "images", "labels")),
    "coco": Target(_coco, ("annotations", "images")),
    "voc": Target(_voc, ("Annotations", "ImageSets", "JPEGImages")),
}


def write_dataset(folder: Path, splits: Splits, target: str, progress: Progress) -> None:
    """Images are copied byte for byte: a link would let a tool that edits the copy change the original."""
    names = _flat_names([sample.image for sample in joined(splits.values()).samples])
    total, done = sum(len(split.samples) for split in splits.values()), 0

    def place(sample: Sample, images: Path) -> None:
        nonlocal done
        images.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sample.image, images / names[sample.image])
        progress("converting", done := done + 1, total)

    TARGETS[target].write(folder, splits, names, place)


def losses(splits: Splits, target: str) -> list[str]:
    """What the data has and its converted form lacks, one line for each."""
    whole = joined(splits.values())
    samples = whole.samples
    past_edge = sum(((s.boxes < 0) | (s.boxes > [s.width, s.height] * 2)).any(axis=1).sum() for s in samples)
    counted = (
        (
            target != "coco",
            sum(len(s.ignored) for s in samples),
            "ignored regions, which now count as background",
        ),
        (target != "voc", sum(s.difficult.sum() for s in samples), "difficult flags; those objects are kept"),
        (target == "yolo", past_edge, "boxes' parts past the image's edge"),
        (
            target == "voc",
            sum(not count for count in whole.class_counts().values()),
            "classes without objects",
        ),
        (True, sum(s.unscored for s in samples), 'boxes of VisDrone\'s "others", which no protocol scores'),
    )
    lines = [f"{count:,} {what}" for applies, count, what in counted if applies and count]
    finer = {
        "visdrone": "truncation and occlusion grades",
        "dota": "rotation: each object becomes the upright box around it",
        "hrsc2016": "rotated boxes and ship types",
        "coco": "any outlines, keypoints and attributes",
        "yolo": "any outlines and keypoints",
    }
    return [*lines, finer.get(whole.format, "any pose, truncation and part tags")]


def _flat_names(images: list[Path]) -> dict[Path, Path]:
    """File names with distinct stems: the images' own, or else with their folders' in front."""
    if bare_stems([_as_text(image.as_posix()) for image in images]):
        return {image: Path(_as_text(image.name)) for image in images}
    root = os.path.commonpath([image.parent for image in images])
    names, taken = {}, set()
    for image in images:
        stem = _as_text("_".join(image.relative_to(root).with_suffix("").parts))
        while folded(stem) in taken:
            stem += "_"
        taken.add(folded(stem))
        names[image] = Path(stem + image.suffix)
    return names


def _as_text(name: str) -> str:
    """A file's name need not be valid Unicode, but an index's text must be."""
    return name.encode(errors="backslashreplace").decode().replace("\\", "_")
