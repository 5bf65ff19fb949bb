"""Opening a labelled data set as it comes."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.dataset import Dataset, Problem, class_key
from skyspeck.datasets.discover import discover
from skyspeck.datasets.formats.labels import UNSCORED, Labels, UnreadableFile
from skyspeck.datasets.layout import Layout, Listing
from skyspeck.datasets.samples import build_sample, names_a_region
from skyspeck.media.photo import photo_size

log = logging.getLogger(__name__)

STAND_INS = {"val": "test", "test": "val"}


def load_dataset(
    path: str | Path, prefer: str = "train", progress: Progress = silent, insist: bool = False
) -> Dataset:
    """The split `prefer`. Failing that, unless `insist`: test for val and val for test, or else everything."""
    layout = discover(path)
    if insist and prefer not in (*layout.splits, "all"):
        raise SkyspeckError(
            f"{path} has no split {prefer!r}: choose from {', '.join({*layout.splits, 'all'})}"
        )
    wanted = [split for split in (prefer, STAND_INS.get(prefer)) if split in layout.splits][:1]
    parts = list(_trusted(read_splits(layout, wanted or list(layout.splits), progress), path).values())
    if len(parts) == 1:
        return parts[0]
    samples = {sample.image: sample for part in parts for sample in part.samples}
    return replace(parts[0], samples=tuple(samples.values()), problems=all_problems(parts), split="all")


def load_splits(path: str | Path, progress: Progress = silent) -> dict[str, Dataset]:
    """The splits train, val and test that exist, or one called all. They share their classes."""
    layout = discover(path)
    return _trusted(read_splits(layout, list(layout.splits), progress), path)


def all_problems(datasets: Iterable[Dataset]) -> tuple[Problem, ...]:
    return tuple(dict.fromkeys(problem for dataset in datasets for problem in dataset.problems))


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
            read[split].append((image, photo_size(image), labels))
        except UnreadableFile as error:
            listings[split].problems.append(error.problem)
        except SkyspeckError as error:
            listings[split].problems += [*labels.problems, broken_image(image, error)]
    declared = [name for listing in listings.values() for _, name in listing.classes]
    used = {row.name for part in read.values() for _, _, labels in part for row in labels.rows}
    classes, class_ids = _classes(declared, used)
    datasets = {}
    for split, listing in listings.items():
        samples = tuple(build_sample(*each, class_ids) for each in read[split])
        problems = (
            *listing.problems,
            *(problem for _, _, labels in read[split] for problem in labels.problems),
        )
        numbers = tuple(dict.fromkeys(listing.classes))
        datasets[split] = Dataset(layout.format, classes, samples, problems, split, numbers)
    return datasets


def broken_image(image: Path, error: SkyspeckError | str) -> Problem:
    return Problem("broken image", image, None, str(error).removeprefix(str(image)).strip(": "), "lost")


def _listing(layout: Layout, split: str) -> Listing:
    try:
        return layout.splits[split]()
    except UnreadableFile as error:
        return Listing(problems=[error.problem])


def _classes(declared: list[str], used: set[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """The class names, declared ones first, and the position of every spelling of them."""
    by_name = sorted(
        used, key=lambda name: (not name.isdecimal(), len(name) * name.isdecimal(), class_key(name), name)
    )
    spellings = [name for name in (*declared, *by_name) if name != UNSCORED and not names_a_region(name)]
    classes: dict[str, str] = {}
    for name in spellings:
        classes.setdefault(class_key(name), name)
    positions = {key: index for index, key in enumerate(classes)}
    return tuple(classes.values()), {name: positions[class_key(name)] for name in spellings}


def _trusted(splits: dict[str, Dataset], path: str | Path) -> dict[str, Dataset]:
    """Stops at labels that cannot be read, and says what else was wrong."""
    problems = all_problems(splits.values())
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
