"""The layout of data sets that have a label file for each image."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats import visdrone
from skyspeck.datasets.formats.dota import read_dota
from skyspeck.datasets.formats.labels import Labels
from skyspeck.datasets.formats.voc import read_hrsc, read_rsod, read_voc
from skyspeck.datasets.formats.yolo import Description, find_description, read_yolo
from skyspeck.datasets.layout import Inventory, Layout, Listing, named_splits
from skyspeck.datasets.naming import shared_depth, split_under
from skyspeck.datasets.pairing import pair
from skyspeck.datasets.split_lists import LIST_NAMES, Sources, list_files, listed_images

READERS: dict[str, Callable[[Path], Labels]] = {
    "visdrone": visdrone.read_visdrone,
    "dota": read_dota,
    "hrsc2016": read_hrsc,
    "rsod": read_rsod,
    "voc": read_voc,
}
DECLARED = {"visdrone": [(str(number), name) for number, name in enumerate(visdrone.CLASSES, start=1)]}
NO_FILE_MEANS_EMPTY = ("yolo", "rsod")  # elsewhere, an image without a label file has not been labelled
LEVELS_ABOVE = 2  # how far above the given folder YOLO's class names are looked for


def paired_layout(
    name: str, inventory: Inventory, sources: Sources | None = None, description: Description | None = None
) -> Layout:
    """`sources` are the splits' folders or lists, where an index file gave them."""
    suffix = ".xml" if name in ("voc", "hrsc2016", "rsod") else ".txt"
    own = inventory.labels.get(name, [])
    # A folder of empty files shows no format, and yet belongs.
    unknown = [file for file in inventory.labels.get(None, []) if file.suffix.lower() == suffix]
    pairs, problems = pair(inventory.images, own, unknown)
    if not pairs:
        example = f", such as {own[0]}," if own else ""
        raise SkyspeckError(f"no {name} label file{example} has an image of its name under {inventory.root}")
    splits, faults = _splits(inventory, pairs, sources)
    if not splits:
        raise SkyspeckError(f"none of the images asked for under {inventory.root} has a {name} label file")
    describe = cache(partial(_description, inventory.root, description))
    concerned = [(problem, _split_of(inventory.root, problem.file)) for problem in problems + faults]
    listings: dict[str, Callable[[], Listing]] = {}
    for split, members in splits.items():
        own_problems = [problem for problem, where in concerned if where == split or where not in splits]
        listings[split] = partial(_listing, name, members, pairs, describe, own_problems)
    return Layout(name, listings)


def _splits(
    inventory: Inventory, pairs: Mapping[Path, Path], sources: Sources | None
) -> tuple[dict[str, list[Path]], list[Problem]]:
    """By the index file, or else by lists of images, or else by the names of folders."""
    if sources:
        splits, problems = listed_images(sources, inventory.images, pairs)
        for split in [split for split, images in splits.items() if pairs.keys().isdisjoint(images)]:
            problems.append(
                Problem("no labels", sources[split][0], None, f"{len(splits.pop(split))} images left out")
            )
        return splits, problems
    labelled = {image.parent for image in pairs}
    images = [image for image in inventory.images if image.parent in labelled]
    texts = {file for files in inventory.labels.values() for file in files if file.suffix.lower() == ".txt"}
    listed, problems = listed_images(list_files(texts - set(pairs.values())), images, pairs)
    found: dict[str | None, list[Path]] = defaultdict(list, listed.items())
    placed = {image for each in listed.values() for image in each}
    split_of = cache(partial(split_under, inventory.root))
    for image in images:
        if image not in placed:
            named = split_of(image.parent) or split_of(pairs.get(image, image).parent)
            found[None if named in listed else named].append(image)
    splits, unplaced = named_splits(found)
    bare = Counter(image.parent for image in inventory.images if image.parent not in labelled)
    problems += [Problem("in no split", image, None, "left out") for image in unplaced]
    problems += [Problem("no labels", each, None, f"{count} images left out") for each, count in bare.items()]
    return splits, problems


def _split_of(root: Path, file: Path) -> str | None:
    return split_under(root, file if file.stem.lower() in LIST_NAMES else file.parent)


def _description(root: Path, given: Description | None, folder: Path) -> Description:
    """The class names nearest to a folder of YOLO labels."""
    if given and given.names:
        return given
    depth = len(folder.parts) - shared_depth(root, folder)
    return find_description([folder, *folder.parents[: depth + LEVELS_ABOVE]])


def _listing(
    name: str,
    images: list[Path],
    pairs: Mapping[Path, Path],
    describe: Callable[[Path], Description],
    known: list[Problem],
) -> Listing:
    listing = Listing(classes=list(DECLARED.get(name, ())), problems=list(known))
    for image in images:
        file = pairs.get(image)
        if file is None and name not in NO_FILE_MEANS_EMPTY:
            listing.problems.append(Problem("no labels", image, None, "it has no label file; left out"))
        elif file is None:
            listing.entries.append((image, partial(Labels, image)))
        elif name == "yolo":
            listing.entries.append((image, partial(read_yolo, file, describe(file.parent))))
        else:
            listing.entries.append((image, partial(READERS[name], file)))
    if name == "yolo":
        for folder in dict.fromkeys(pairs[image].parent for image in images if image in pairs):
            names = describe(folder).names
            listing.classes += [(f"{number:g}", each) for number, each in names.items()]
            if not names:
                detail = "there is no data.yaml or classes.txt, so classes are known by their numbers"
                listing.problems.append(Problem("no class names", folder, None, detail))
    return listing
