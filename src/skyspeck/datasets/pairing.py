"""Which label file belongs to which image."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.yolo import may_describe
from skyspeck.datasets.naming import folded, is_role
from skyspeck.datasets.recognise import format_of


def pair(images: list[Path], own: list[Path], unknown: list[Path]) -> tuple[dict[Path, Path], list[Problem]]:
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
