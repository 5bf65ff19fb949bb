"""Folders of label files and reports: where they go, and what their files are called."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from skyspeck.core.files import output_folder
from skyspeck.datasets.naming import folded, home_of

log = logging.getLogger(__name__)


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def bare_stems(names: Sequence[str]) -> dict[str, str]:
    """The stem of each POSIX path, which is what benchmarks go by; nothing if two would share one."""
    stems = {name: PurePosixPath(name).stem for name in names}
    return stems if max(Counter(map(folded, stems.values())).values(), default=0) == 1 else {}


def folder_apart(
    data: Path, out: str | Path | None, job: str, results: tuple[str, ...], overwrite: bool
) -> Path | None:
    """The folder for a report on `data`; None if the default would lie inside the data."""
    folder = output_folder(out, job, results, overwrite)
    home = data if data.is_dir() else home_of(data.absolute().parent)
    if out is None and data.exists() and folder.resolve().is_relative_to(home.resolve()):
        log.warning("no pictures were saved, as %s would lie inside the data: give --out", folder)
        return None
    return folder
