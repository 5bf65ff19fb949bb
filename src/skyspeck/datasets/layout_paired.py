"""The layout of data sets that have a label file for each image."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats import visdrone
from skyspeck.datasets.formats.dota import read_dota
from skyspeck.datasets.formats.labels import Labels
from skyspeck.datasets.formats.voc import read_hrsc, read_rsod, read_voc
from skyspeck.datasets.formats.yolo import Description, find_description, may_describe, read_yolo
from skyspeck.datasets.layout import Inventory, Layout, Listing, named_splits
from skyspeck.datasets.naming import folded, is_role, shared_depth, split_under
from skyspeck.datasets.recognise import format_of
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
    pairs, problems = _pair(inventory.images, own, unknown)
    if not pairs:
        example = f", such as {own[0]}," if own else ""
        raise SkyspeckError(f"no {name} label file{example} has an image of its name under {inventory.root}")
    labelled = {image.parent for image in pairs}
    images = [image for image in inventory.images if image.parent in labelled]
    texts = [file for files in inventory.labels.values() for file in files if file.suffix.lower() == ".txt"]
    lists = list_files(set(texts) - set(pairs.values()))
    if sources:
        splits, faults = listed_images(sources, inventory.images if name == "yolo" else images)
    elif lists and (listed := listed_images(lists, images))[0]:
        splits, faults = listed
        placed = {image for each in splits.values() for image in each}
        splits, unplaced = named_splits({None: [each for each in pairs if each not in placed], **splits})
        faults += _unplaced(unplaced)
    else:
        splits, unplaced = _by_folder(inventory.root, images, pairs)
        faults = _unplaced(unplaced)
    if not sources:
        bare = Counter(image.parent for image in inventory.images if image.parent not in labelled)
        faults += [
            Problem("no labels", each, None, f"{count} images left out") for each, count in bare.items()
        ]
    describe = cache(partial(_description, inventory.root, description))
    concerned = [(problem, _split_of(inventory.root, problem.file)) for problem in problems + faults]
    listings: dict[str, Callable[[], Listing]] = {}
    for split, members in splits.items():
        own_problems = [problem for problem, where in concerned if where == split or where not in splits]
        listings[split] = partial(_listing, name, members, pairs, describe, own_problems)
    return Layout(name, listings)


def _split_of(root: Path, file: Path) -> str | None:
    return split_under(root, file if file.stem.lower() in LIST_NAMES else file.parent)


def _pair(images: list[Path], own: list[Path], unknown: list[Path]) -> tuple[dict[Path, Path], list[Problem]]:
    """Each image's label file: the one of its name in the matching folder, or else the only one anywhere."""
    place = cache(lambda folder: tuple(folded(part) for part in folder.parts if not is_role(part)))
    candidates: dict[tuple[tuple[str, ...], str], list[Path]] = defaultdict(list)
    for file in (*sorted(own, key=lambda file: file.suffix.lower() != ".xml"), *unknown):
        candidates[place(file.parent), folded(file.stem)].append(file)
    pairs, problems = {}, []
    for image in images:
        if files := candidates.get((place(image.parent), folded(image.stem))):
            pairs[image] = next((file for file in files if file.stem == image.stem), files[0])
    used = {(place(file.parent), folded(file.stem)): file for file in pairs.values()}
    chosen = set(pairs.values())
    spare: dict[str, list[Path]] = defaultdict(list)
    for file in own:
        if (twin := used.get((place(file.parent), folded(file.stem)))) is None:
            spare[folded(file.stem)].append(file)
        elif file not in chosen and twin.suffix.lower() == file.suffix.lower():
            problems.append(Problem("second label file", file, None, f"{twin} is used instead"))
    # Some tools keep the image's suffix in the label's name.
    alone = [(image, {folded(image.stem), folded(image.name)}) for image in images if image not in pairs]
    claims = Counter(name for _, names in alone for name in names)
    for image, names in alone:
        for each in names:
            if claims[each] == 1 and len(spare.get(each, ())) == 1:
                pairs[image] = spare.pop(each)[0]
    orphans = (
        file for files in spare.values() for file in files if not may_describe(file) and format_of(file)
    )
    problems += [
        Problem("missing image", file, None, "no one image has its name", "lost") for file in orphans
    ]
    return pairs, problems


def _by_folder(
    root: Path, images: list[Path], pairs: Mapping[Path, Path]
) -> tuple[dict[str, list[Path]], list[Path]]:
    split_of = cache(partial(split_under, root))
    found: dict[str | None, list[Path]] = defaultdict(list)
    for image in images:
        found[split_of(image.parent) or split_of(pairs.get(image, image).parent)].append(image)
    return named_splits(found)


def _unplaced(images: Iterable[Path]) -> list[Problem]:
    return [Problem("in no split", image, None, "left out") for image in images]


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
