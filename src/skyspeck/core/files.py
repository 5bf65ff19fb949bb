"""Writing results without losing any."""

import itertools
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.urls import public_name, stream_url


def local_path(path: str | Path) -> Path:
    """Refuses a URL, which `Path` would take for a folder called `s3:` or `https:`."""
    if stream_url(path):
        raise SkyspeckError(f"{public_name(path)} is a URL, where a file or a folder is needed")
    return Path(path)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path, with the same suffix, that takes the name `path` once the block has finished.

    A kill or a full disk leaves whatever stood under that name before.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem[:40]}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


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


def output_folder(
    out: str | Path | None, job: str, results: tuple[str, ...], overwrite: bool = False
) -> Path:
    """The folder for a job's results, not yet created: `out`, or the first free `runs/JOB`, `runs/JOB-2`...

    `results` names the files that the job will write; a folder that holds one is refused unless `overwrite`.
    """
    if out is None:
        names = itertools.chain([job], (f"{job}-{number}" for number in itertools.count(2)))
        return next(folder for name in names if not (folder := Path("runs", name)).exists())
    folder = local_path(out)
    if folder.exists() and not folder.is_dir():
        raise SkyspeckError(f"{folder} is a file, not a folder for results")
    taken = [name for name in results if (folder / name).exists()]
    if taken and not overwrite:
        raise SkyspeckError(f"{folder / taken[0]} exists: choose another --out, or add --overwrite")
    return folder


def claimed_folder(
    out: str | Path | None, job: str, results: tuple[str, ...], overwrite: bool = False
) -> Path:
    """`output_folder`, created. Call it when about to write: another run may have started meanwhile."""
    while True:
        folder = output_folder(out, job, results, overwrite)
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            folder.mkdir(exist_ok=out is not None)
        except FileExistsError:
            if not folder.is_dir():
                raise
        else:
            return folder
