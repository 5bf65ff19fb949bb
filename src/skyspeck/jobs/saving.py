"""Whether a job writes its results, and holding their folder while it does."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import claimed_folder, output_folder
from skyspeck.datasets.naming import home_of
from skyspeck.media.sources import RESULTS_MARK

logger = logging.getLogger(__name__)


@contextmanager
def results_folder(
    out: str | Path | None, job: str, results: tuple[str, ...], overwrite: bool
) -> Iterator[Path]:
    """A folder that no other run gets by default. If the job leaves it empty, it goes again."""
    planned = output_folder(out, job, results, overwrite)
    new_parents = [parent for parent in planned.parents if not parent.exists()]
    existed = planned.exists()
    folder = claimed_folder(out, job, results, overwrite)
    try:
        yield folder
    finally:
        with suppress(OSError):
            if out is None and any(folder.iterdir()):  # or `detect .` would take its pictures for photos
                (folder / RESULTS_MARK).touch()
            for made in () if existed else (folder, *new_parents):
                made.rmdir()


def saves_report(
    data: Path, save: bool, out: str | Path | None, job: str, results: tuple[str, ...], overwrite: bool
) -> bool:
    """Whether to write a report on `data`; ask before the work. By default, none goes inside the data."""
    if out is not None and not save:
        raise SkyspeckError("give --out or --no-save, not both")
    folder = output_folder(out, job, results, overwrite)
    home = data if data.is_dir() else home_of(data.absolute().parent)
    if save and out is None and data.exists() and folder.resolve().is_relative_to(home.resolve()):
        logger.warning("no pictures are saved, as %s would lie inside the data: give --out", folder)
        return False
    return save
