"""Folders of many files that appear whole or not at all, and the names of those files."""

import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from skyspeck.core.files import output_folder
from skyspeck.datasets.naming import folded, home_of

log = logging.getLogger(__name__)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A hidden folder whose contents move into `out`, over their namesakes, once the block has finished."""
    out.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=out))
    try:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        old.mkdir()
        yield new
        for entry in sorted(new.iterdir()):
            if (out / entry.name).exists():
                (out / entry.name).rename(old / entry.name)
            entry.rename(out / entry.name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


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
    """The folder for a report on `data`; None if that is the default and would lie inside the data."""
    folder = output_folder(out, job, results, overwrite)
    home = data if data.is_dir() else home_of(data.absolute().parent)
    if out is None and data.exists() and folder.resolve().is_relative_to(home.resolve()):
        log.warning("no pictures were saved, as %s would lie inside the data: give --out", folder)
        return None
    return folder
