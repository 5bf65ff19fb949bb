"""Splits that a file spells out: VOC's ImageSets, Darknet's train.txt, or the paths in YOLO's data.yaml."""

import os
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.files import read_lines
from skyspeck.datasets.formats.labels import quoted
from skyspeck.datasets.formats.yolo import Description
from skyspeck.datasets.naming import SPLITS, ImageNames, folded, path_parts, shared_depth, split_named

Sources = Mapping[str, list[Path]]  # each split's folders of images, and files that list images

LIST_NAMES = ("train", "trainval", "val", "valid", "validation", "test", "test-dev")
OTHER_TASKS = ("segmentation", "layout", "action")  # VOC's ImageSets that are not about detection


def list_files(texts: Iterable[Path]) -> Sources:
    found = defaultdict(list)
    for file in sorted(texts):
        if file.stem.lower() in LIST_NAMES and file.parent.name.lower() not in OTHER_TASKS:
            found[str(split_named(file.stem))].append(file)
    return found


def listed_images(
    sources: Sources, images: list[Path], labelled: Container[Path]
) -> tuple[dict[str, list[Path]], list[Problem]]:
    """The images of each split that has any. A `trainval` list gives those that are not in val."""
    names = cache(lambda: ImageNames(images))
    splits: dict[str, dict[Path, None]] = defaultdict(dict)
    problems = []
    for split in sorted(sources, key=lambda split: split == "train"):
        for source in sources[split]:
            if source.is_dir():
                splits[split] |= dict.fromkeys(image for image in images if image.is_relative_to(source))
                continue
            lines = read_lines(source)
            found = names().match((line for _, line in lines), source, partial(_nearness, source, labelled))
            missing = [(number, line) for number, line in lines if line not in found]
            problems += [
                Problem("missing image", source, n, f"{quoted(line)} is not among the labelled", "lost")
                for n, line in missing
            ]
            held_out = splits["val"] if source.stem.lower() == "trainval" and split == "train" else {}
            splits[split] |= dict.fromkeys(image for image in found.values() if image not in held_out)
    return {split: sorted(splits[split]) for split in (*SPLITS, "all") if splits[split]}, problems


def _nearness(source: Path, labelled: Container[Path], image: Path) -> tuple[bool, int, bool]:
    in_split = split_named(source.stem) in map(split_named, image.parts[-3:-1])
    return image in labelled, shared_depth(source, image), in_split


def described_sources(description: Description, folder: Path) -> tuple[Sources, list[Problem]]:
    """Where the paths of a data.yaml in `folder` lead, although it was written on another machine."""
    bases = [*filter(None, [_existing(folder, description.base)]), folder]
    sources, problems = defaultdict(list), []
    for split, entries in description.sources.items():
        for entry in entries:
            if source := next(
                filter(None, (_existing(base, each) for each in _readings(entry) for base in bases)), None
            ):
                sources[split].append(source)
            else:
                detail = f"{split} is said to be {entry!r}, which was not found"
                problems.append(Problem("missing split", Path(description.origin), None, detail))
    return sources, problems


def _readings(entry: str) -> list[str]:
    """Roboflow writes `../train/images` for `train/images`; an absolute path may be right only at its end."""
    parts = path_parts(entry)
    if ".." in parts:
        return ["/".join(part for part in parts if part != ".."), entry]
    if entry[0] not in "/\\~" and ":" not in entry:
        return [entry]
    telling = [index for index, part in enumerate(parts) if split_named(part)] or [len(parts) - 1]
    return [entry, *("/".join(parts[start:]) for start in range(min(telling[-1] + 1, 64)))]


def _existing(base: Path, entry: str) -> Path | None:
    """The path, whatever the letter case of its parts."""
    path = Path(os.path.expanduser(entry.replace("\\", "/")))  # noqa: PTH111 (an unknown user is no error)
    try:
        found = Path(path.anchor) if path.anchor else base
        for part in path.parts[bool(path.anchor) :]:
            if not (found / part).exists():
                part = next(name.name for name in found.iterdir() if folded(name.name) == folded(part))
            found /= part
    except OSError, ValueError, StopIteration:
        return None
    return Path(os.path.normpath(found))
