"""Looking a labelled data set over before time is spent on it."""

import json
import logging
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import staged
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.audit import Audit, audit
from skyspeck.datasets.discover import discover
from skyspeck.datasets.load import read_splits
from skyspeck.jobs.saving import results_folder, saves_report
from skyspeck.media.photo import save_photo
from skyspeck.output.label_pictures import contact_sheet
from skyspeck.output.labels.folder import write_text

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
    layout = discover(data)
    save = saves_report(Path(data), save, out, "check", (REPORT, SHEET), overwrite)
    report, dataset = audit(read_splits(layout, list(layout.splits), progress), progress)
    if not dataset.samples:
        raise SkyspeckError(
            f"{data} has no usable image{f': {report.problems[0]}' if report.problems else ''}"
        )
    if save:
        progress("drawing", 0, None)
        with results_folder(out, "check", (REPORT, SHEET), overwrite) as folder, staged(folder) as scratch:
            write_text(scratch / REPORT, json.dumps(report.to_json(), indent=1) + "\n")
            save_photo(scratch / SHEET, contact_sheet(dataset))
        log.info("the report and a contact sheet are in %s", folder)
    return report
