"""Making sure that a `detect` job has its folder to itself."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import output_folder

JOURNAL = ".unfinished"


@contextmanager
def sole_job(folder: Path) -> Iterator[None]:
    """Two jobs would write over each other's journal. The lock ends with the process, however that ends."""
    if sys.platform == "win32":  # it cannot lock a folder
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SkyspeckError(f"another job is writing to {folder}: choose another --out") from None
        except OSError:  # nor can some network file systems
            pass
        yield
    finally:
        os.close(handle)


def clear_for_new_job(folder: Path, results: Sequence[str], overwrite: bool) -> None:
    if (folder / JOURNAL).exists() and not overwrite:
        raise SkyspeckError(
            f"{folder} holds an unfinished job with other options: repeat those to go on, or add --overwrite"
        )
    output_folder(folder, "detect", tuple(results), overwrite)
    (folder / JOURNAL).unlink(missing_ok=True)  # it would vouch for frames that this job replaces
