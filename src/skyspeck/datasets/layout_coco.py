"""The layout of data sets that have a COCO index for each split."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.coco import Document, parse_index
from skyspeck.datasets.formats.files import read_json
from skyspeck.datasets.formats.labels import Labels
from skyspeck.datasets.layout import Layout, Listing, named_splits
from skyspeck.datasets.naming import ImageNames, shared_depth, split_under


def coco_layout(root: Path, indexes: list[Path], images: list[Path]) -> Layout:
    # COCO itself ships captions and keypoints beside its instances, and some sets a union of two splits.
    indexes = [index for index in indexes if "instances" in index.name.lower()] or indexes
    found: dict[str | None, list[Path]] = defaultdict(list)
    for index in indexes:
        found[split_under(root, index) if len(indexes) > 1 else None].append(index)
    found["train"] = [index for index in found["train"] if "trainval" not in index.name.lower()] or found[
        "train"
    ]
    splits, unplaced = named_splits(found)
    left_out = [
        Problem("in no split", index, None, "its name holds no split; left out") for index in unplaced
    ]
    names = cache(lambda: ImageNames(images))
    return Layout(
        "coco", {split: partial(_listing, root, each, names, left_out) for split, each in splits.items()}
    )


def _listing(
    root: Path, indexes: list[Path], names: Callable[[], ImageNames], known: list[Problem]
) -> Listing:
    listing = Listing(problems=list(known))
    listed: dict[Path, Labels] = {}
    for path in indexes:
        index = parse_index(path, read_json(path, Document, "a COCO index"))
        listing.classes += index.categories.items()
        listing.problems += index.problems
        beside = {name: path.parent / name.replace("\\", "/") for name, _ in index.images}
        images = {name: Path(os.path.normpath(file)) for name, file in beside.items() if os.path.isfile(file)}  # noqa: PTH113 (any text may be given)
        if elsewhere := [name for name in beside if name not in images]:
            taken = set(images.values())
            matches = names().match(elsewhere, path, partial(_nearness, root, path))
            images |= {name: image for name, image in matches.items() if image not in taken}
        for name, labels in index.images:
            if name not in images:
                listing.problems.append(
                    Problem("missing image", path, None, f"{name!r} was not found", "lost")
                )
            elif listed.setdefault(images[name], labels) is not labels:
                other = listed[images[name]].file
                detail = (
                    f"{name!r} is also in {other}: name the one index to use" if other != path else repr(name)
                )
                listing.problems.append(Problem("image listed twice", path, None, detail, "fatal"))
    listing.entries = [(image, partial(listed.__getitem__, image)) for image in listed]
    return listing


def _nearness(root: Path, index: Path, image: Path) -> tuple[bool, int]:
    """Of images with one name, the index means the one in its split, and then the one closest to it."""
    return split_under(root, image.parent) == split_under(root, index), shared_depth(index, image)
