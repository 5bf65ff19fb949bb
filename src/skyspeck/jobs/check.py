"""Looking a labelled data set over before time is spent on it."""

import json
import logging
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.audit import Audit, audit
from skyspeck.datasets.discover import discover
from skyspeck.datasets.load import read_splits
from skyspeck.media.photo import save_photo
from skyspeck.output.label_pictures import contact_sheet
from skyspeck.output.labels.folder import folder_apart, staged, write_text

log = logging.getLogger(__name__)

REPORT, SHEET = "check.json", "contact-sheet.jpg"


def check(
    data: str | Path,
    *,
    out: str | Path | None = None,
    save: bool = True,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Audit:
    """Count the objects of every split, decode every image, and list each problem rather than stop at it.

    With `save`, the report and a contact sheet are written to `out`.
    """
    if out is not None and not save:
        raise SkyspeckError("give --out or --no-save, not both")
    layout = discover(data)
    folder = folder_apart(Path(data), out, "check", (REPORT, SHEET), overwrite) if save else None
    report, dataset = audit(read_splits(layout, list(layout.splits), progress), progress)
    if not dataset.samples:
        raise SkyspeckError(
            f"{data} has no usable image{f': {report.problems[0]}' if report.problems else ''}"
        )
    if folder:
        progress("drawing", 0, None)
        with staged(folder) as scratch:
            write_text(scratch / REPORT, json.dumps(report.to_json(), indent=1) + "\n")
            save_photo(scratch / SHEET, contact_sheet(dataset))
        log.info("the report and a contact sheet are in %s", folder)
    return report
