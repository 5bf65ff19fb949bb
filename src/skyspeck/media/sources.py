"""Turning the paths that a user gives into a list of files, each with a name for its results."""

import itertools
import logging
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path
from skyspeck.core.urls import stream_url
from skyspeck.media.photo import PHOTO_SUFFIXES
from skyspeck.media.video.address import camera_device

log = logging.getLogger(__name__)

JUNK_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
RESULTS_MARK = ".skyspeck-results"  # a folder that holds this file has our own pictures, not the user's


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # a relative POSIX path that no other source shares, even without its suffix or its case

    def __fspath__(self) -> str:
        return str(self.path)


def listed(paths: Iterable[str | Path] | str | Path) -> list[str | Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def split_streams(sources: Iterable[str | Path] | str | Path) -> tuple[list[str | Path], list[str]]:
    """The paths, and apart from them the URLs and cameras, each once."""
    given = listed(sources)
    streams = dict.fromkeys(str(source) for source in given if stream_url(source) or camera_device(source))
    return [source for source in given if str(source) not in streams], list(streams)


def without_terrain(files: list[Source], terrain: str | Path | None) -> list[Source]:
    """A terrain model may lie among the images, and is none of them."""
    if not terrain:
        return files
    model = Path(terrain).resolve()
    return [file for file in files if file.path.resolve() != model]


def find_sources(
    paths: Iterable[str | Path] | str | Path,
    suffixes: Collection[str] = PHOTO_SUFFIXES,
    problems: list[str] | None = None,
) -> list[Source]:
    """Each file named, and those with one of `suffixes` under each folder named; every file once.

    A path that yields nothing is an error. If others do, and there is a list of `problems`, it goes there.
    """
    files: dict[str, Path] = {}
    roots = set()
    barren = []
    for given in listed(paths):
        try:
            path = local_path(given)
        except SkyspeckError as error:
            barren.append(str(error))
            continue
        is_folder = path.is_dir()
        found = files_under(path, suffixes, problems) if is_folder else [path] * path.exists()
        if found:
            roots.add(_absolute(path if is_folder else path.parent).parts)
        elif is_folder:
            barren.append(f"no images in {path} (looked for {' '.join(sorted(suffixes))})")
        else:
            barren.append(f"{path} does not exist")
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    if not files or (barren and problems is None):
        raise SkyspeckError("; ".join(barren) or "no source was given")
    if problems is not None:
        problems += barren
    shared = itertools.takewhile(lambda parts: len(set(parts)) == 1, zip(*roots, strict=False))
    return _named(files.values(), len(list(shared)))


def files_under(folder: Path, suffixes: Collection[str], problems: list[str] | None = None) -> list[Path]:
    """The files at any depth with one of these lower-case suffixes, sorted, without hidden files or junk.

    A folder that cannot be listed goes into `problems`, or else the log.
    """

    def unreadable(error: OSError) -> None:
        report = log.warning if problems is None else problems.append
        report(f"{error.filename} cannot be searched: {error.strerror}")

    found: list[Path] = []
    visited: set[str] = set()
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
        parts = _absolute(file).parts[shared_depth:]
        # Files on two Windows drives share nothing, and their first part is "C:\".
        stem = "/".join([*(part.strip(":\\") for part in parts[:-1]), file.stem])
        while stem.casefold() in taken:  # a.jpg beside a.png: their results would both be a.txt
            stem += "_" + file.suffix[1:]
        taken.add(stem.casefold())
        sources.append(Source(file, stem + file.suffix))
    return sources


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (unlike `resolve`, it leaves a link its own name)
