"""What the names of folders and files say: their role, their split, and which image a name means."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.photo import PHOTO_SUFFIXES

SPLITS = ("train", "val", "test")

# Folders that only say what kind of file they hold.
_ROLE = re.compile(
    r"(jpe?g|png|all)?[ _-]?(images?|imgs?)|labels?|annotations?|anns?|xmls?|labeltxt.*|imagesets|main"
)
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "valset"), "val"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
}


def folded(name: str) -> str:
    """A name without the differences that arise between Windows, macOS and Linux."""
    return unicodedata.normalize("NFC", name).casefold()


def is_role(name: str) -> bool:
    return bool(_ROLE.fullmatch(name.lower()))


def split_named(name: str) -> str | None:
    """The split in a name such as `valid`, `train2017` or `VisDrone2019-DET-test-dev`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return next((_SPLIT_WORDS[word.lower()] for word in words if word.lower() in _SPLIT_WORDS), None)


def split_under(root: Path, path: Path) -> str | None:
    """The split that the innermost telling name between `root` and `path` gives."""
    parts = path.parts[len(root.parts) :] if path.is_relative_to(root) else ()
    return next(filter(None, map(split_named, reversed(parts))), None)


def home_of(folder: Path) -> Path:
    """The folder that holds both images and labels, given one such as `images` or `labels/val`."""
    while folder.name:
        if is_role(folder.name):
            folder = folder.parent
        elif split_named(folder.name) and is_role(folder.parent.name):
            folder = folder.parent.parent
        else:
            break
    return folder


def shared_depth(a: Path, b: Path) -> int:
    """How many leading parts two paths share."""
    return len(
        list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(a.parts, b.parts, strict=False)))
    )


def path_parts(name: str) -> list[str]:
    """The parts of a path written on any system."""
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]


def _in_other_splits(name: str, image: Path) -> bool:
    folders = (path_parts(name)[-3:-1], image.parts[-3:-1])
    named, actual = (set(filter(None, map(split_named, each))) for each in folders)
    return bool(named and actual and not named & actual)


class ImageNames:
    """Finds images by the names in index and result files, on whichever machine those were made."""

    def __init__(self, images: Iterable[Path]) -> None:
        self.by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for image in images:
            parts = tuple(folded(str(image.with_suffix("").as_posix())).split("/"))
            for start in range(len(parts)):
                self.by_ending[parts[start:]].append(image)

    def match(
        self, names: Iterable[str], source: Path, nearness: Callable[[Path], Sequence[int]] = lambda image: ()
    ) -> dict[str, Path]:
        """The image whose path ends most like each name. `nearness` chooses among equals.

        An image goes only to the names that fit it best, so `train/1.jpg` cannot take `val/1.jpg`.
        """
        fits = {name: fit for name in dict.fromkeys(names) if (fit := self._fit(name, source, nearness))}
        best: dict[Path, int] = defaultdict(int)
        for depth, image in fits.values():
            best[image] = max(best[image], depth)
        deepest = max(best.values(), default=0)
        return {
            name: image
            for name, (depth, image) in fits.items()
            if depth == best[image] and (depth == deepest or not _in_other_splits(name, image))
        }

    def _fit(
        self, name: str, source: Path, nearness: Callable[[Path], Sequence[int]]
    ) -> tuple[int, Path] | None:
        parts = path_parts(folded(name)) or [""]
        stem, dot, suffix = parts[-1].rpartition(".")
        if dot + suffix in PHOTO_SUFFIXES:
            parts[-1] = stem
        for depth in range(min(len(parts), 64), 0, -1):
            if images := self.by_ending.get(tuple(parts[-depth:])):
                if len(images) == 1:
                    return depth, images[0]
                ranked = sorted(
                    ((each.suffix.lower() == dot + suffix, *nearness(each)), each) for each in images
                )
                (runner_up, other), (first, image) = ranked[-2:]
                if first == runner_up:
                    raise SkyspeckError(f"{source}: {name!r} could mean {other} or {image}")
                return depth, image
        return None
