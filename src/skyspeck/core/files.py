"""Writing results without losing any."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skyspeck.core.errors import SkyspeckError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path, with the same suffix, that takes the name `path` once the block has finished.

    A kill or a full disk leaves whatever stood under that name before.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def output_folder(
    out: str | Path | None, job: str, results: tuple[str, ...], overwrite: bool = False
) -> Path:
    """The folder for a job's results, not yet created: `out`, or the first free `runs/JOB`, `runs/JOB-2`...

    `results` names the files that the job will write; a folder that holds one is refused unless `overwrite`.
    """
    if out is None:
        names = itertools.chain([job], (f"{job}-{number}" for number in itertools.count(2)))
        return next(folder for name in names if not (folder := Path("runs", name)).exists())
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise SkyspeckError(f"{folder} is a file, not a folder for results")
    taken = [name for name in results if (folder / name).exists()]
    if taken and not overwrite:
        raise SkyspeckError(f"{folder / taken[0]} exists: choose another --out, or add --overwrite")
    return folder
