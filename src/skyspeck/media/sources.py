"""Turning the paths that a user gives into a list of files, each with a name for its results."""

import logging
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.photo import PHOTO_SUFFIXES

log = logging.getLogger(__name__)

JUNK_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
RESULTS_MARK = ".skyspeck-results"  # a folder that holds this file has our own pictures, not the user's


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # a relative POSIX path that no other source shares, even without its suffix or its case

    def __fspath__(self) -> str:
        return str(self.path)


def find_sources(
    paths: Iterable[str | Path] | str | Path, suffixes: Collection[str] = PHOTO_SUFFIXES
) -> list[Source]:
    """Each file named, and those with one of `suffixes` under each folder named; every file once."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    files: dict[str, Path] = {}
    roots = set()
    for path in given:
        if not path.exists():
            raise SkyspeckError(f"{path} does not exist")
        is_folder = path.is_dir()
        roots.add(os.path.abspath(path if is_folder else path.parent))  # noqa: PTH100 (links keep their names)
        for file in files_under(path, suffixes) if is_folder else [path]:
            files.setdefault(os.path.realpath(file), file)
    if not files:
        where = ", ".join(map(str, given)) or "an empty list of sources"
        raise SkyspeckError(f"no images in {where} (looked for {' '.join(sorted(suffixes))})")
    return _named(files.values(), len(os.path.commonprefix([Path(root).parts for root in roots])))


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files at any depth with one of these lower-case suffixes, sorted, without hidden files or junk."""
    found: list[Path] = []
    visited = set()
    unreadable = lambda error: log.warning("%s", f"skipped {error.filename}: {error.strerror}")  # noqa: E731
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited or (visited and RESULTS_MARK in names):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in JUNK_FOLDERS)
        files = (Path(parent, name) for name in names if name[0] != ".")
        found += (file for file in files if file.suffix.lower() in suffixes)
    return sorted(found)


def _named(files: Iterable[Path], shared_depth: int) -> list[Source]:
    """Name each file by its path below the folders that all share."""
    sources = []
    taken = set()
    for file in files:
        parts = Path(os.path.abspath(file)).parts[shared_depth:]  # noqa: PTH100
        # Files on two Windows drives share nothing, and their first part is "C:\".
        stem = "/".join([*(part.strip(":\\") for part in parts[:-1]), file.stem])
        while stem.casefold() in taken:  # a.jpg beside a.png: their results would both be a.txt
            stem += "_" + file.suffix[1:]
        taken.add(stem.casefold())
        sources.append(Source(file, stem + file.suffix))
    return sources
