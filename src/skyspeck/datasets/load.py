"""Opening a labelled data set as it comes."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.dataset import EVERY_CLASS, Dataset, class_key, plain_name
from skyspeck.datasets.discover import discover
from skyspeck.datasets.formats.files import UnreadableFile, uncollected
from skyspeck.datasets.formats.labels import UNSCORED, Labels
from skyspeck.datasets.images import broken_image, image_size
from skyspeck.datasets.layout import Layout, Listing
from skyspeck.datasets.samples import NO_CLASS, build_sample

log = logging.getLogger(__name__)

STAND_INS = {"val": "test", "test": "val"}


def load_dataset(
    path: str | Path, prefer: str = "train", progress: Progress = silent, insist: bool = False
) -> Dataset:
    """The split `prefer`. Failing that, unless `insist`: val or test for each other, or else everything."""
    layout = discover(path)
    if insist and prefer not in (*layout.splits, "all"):
        raise SkyspeckError(f"{path} has no split {prefer!r}: choose from {', '.join(layout.splits)}")
    wanted = [split for split in (prefer, STAND_INS.get(prefer)) if split in layout.splits][:1]
    return joined(_trusted(read_splits(layout, wanted or list(layout.splits), progress), path).values())


def load_splits(path: str | Path, progress: Progress = silent) -> dict[str, Dataset]:
    """The splits train, val and test that exist, or one called all. They share their classes."""
    layout = discover(path)
    return _trusted(read_splits(layout, list(layout.splits), progress), path)


def joined(splits: Iterable[Dataset]) -> Dataset:
    """Splits of one data set as one, each image once."""
    first, *others = parts = list(splits)
    if not others:
        return first
    samples = {sample.image: sample for part in parts for sample in part.samples}
    problems = dict.fromkeys(problem for part in parts for problem in part.problems)
    return replace(first, samples=tuple(samples.values()), problems=tuple(problems), split="all")


@uncollected()
def read_splits(layout: Layout, splits: Sequence[str], progress: Progress) -> dict[str, Dataset]:
    """Reads whatever can be read, and lists the rest as problems."""
    listings = {split: _listing(layout, split) for split in splits}
    total = sum(len(listing.entries) for listing in listings.values())
    read: dict[str, list[tuple[Path, tuple[int, int], Labels]]] = {split: [] for split in splits}
    entries = ((split, entry) for split, listing in listings.items() for entry in listing.entries)
    for done, (split, (image, read_labels)) in enumerate(entries):
        progress("reading labels", done, total)
        try:
            labels = read_labels()
            read[split].append((image, image_size(image), labels))
        except UnreadableFile as error:
            listings[split].problems.append(error.problem)
        except SkyspeckError as error:
            listings[split].problems += [*labels.problems, broken_image(image, error)]
    declared = [name for listing in listings.values() for _, name in listing.classes]
    used = set().union(*(labels.rows.names for part in read.values() for _, _, labels in part))
    classes, class_ids = _classes(declared, used)
    datasets = {}
    for split, listing in listings.items():
        samples = tuple(build_sample(*each, class_ids, len(classes)) for each in read[split])
        problems = (
            *listing.problems,
            *(problem for _, _, labels in read[split] for problem in labels.problems),
        )
        numbers = tuple(dict.fromkeys(listing.classes))
        datasets[split] = Dataset(layout.format, classes, samples, problems, split, numbers)
    return datasets


def _listing(layout: Layout, split: str) -> Listing:
    try:
        return layout.splits[split]()
    except UnreadableFile as error:
        return Listing(problems=[error.problem])


def _classes(declared: list[str], used: set[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """The class names, declared ones first, and the id of every name that the labels use."""
    by_name = sorted(
        used, key=lambda name: (not name.isdecimal(), len(name) * name.isdecimal(), class_key(name), name)
    )
    spellings = [name for name in (*declared, *by_name) if name != UNSCORED and not _names_a_region(name)]
    classes: dict[str, str] = {}
    for name in spellings:
        classes.setdefault(class_key(name), plain_name(name))
    positions = {key: index for index, key in enumerate(classes)}
    ids = dict.fromkeys(used, EVERY_CLASS) | {name: positions[class_key(name)] for name in spellings}
    return tuple(classes.values()), ids | {UNSCORED: NO_CLASS}


def _names_a_region(name: str) -> bool:
    """Whether this class marks a place to ignore, as HIT-UAV's DontCare does."""
    word = class_key(name).replace(" ", "").replace("'", "").removesuffix("s")
    return word in ("dontcare", "ignore", "ignored", "ignoreregion", "ignoredregion")


def _trusted(splits: dict[str, Dataset], path: str | Path) -> dict[str, Dataset]:
    """Stops at labels that cannot be read, and says what else was wrong."""
    problems = joined(splits.values()).problems
    if fatal := [problem for problem in problems if problem.effect == "fatal"]:
        more = f" (and {len(fatal) - 1} more: `skyspeck check` lists them)" if len(fatal) > 1 else ""
        raise SkyspeckError(f"{fatal[0]}{more}")
    splits = {name: split for name, split in splits.items() if split.samples}
    if not splits:
        raise SkyspeckError(f"{path} has no usable image{f': {problems[0]}' if problems else ''}")
    lost = [problem for problem in problems if problem.effect == "lost"]
    for problem in lost[:5]:
        log.warning("%s", problem)
    if others := Counter(each.kind for each in (*lost[5:], *(p for p in problems if p.effect == "noted"))):
        counts = ", ".join(f"{kind} ({count:,})" for kind, count in others.items())
        log.warning("in %s: %s; `skyspeck check` lists them", path, counts)
    return splits
