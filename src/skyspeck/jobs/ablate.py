"""`skyspeck.ablate`: train the rows of a paper's ablation, and write its table."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.files import local_path, output_folder
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.load import load_dataset
from skyspeck.jobs.train import train
from skyspeck.output.ablation import CSV, MARKDOWN, PLOT, Row, write_ablation
from skyspeck.scoring.protocols import protocol_named
from skyspeck.scoring.published import paper_named

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ablation:
    folder: Path
    rows: list[Row]
    finished: bool  # False after Ctrl-C: the table has the rows so far, and the same call goes on


def ablate(
    paper: str,
    data: str | Path,
    *,
    val: str | Path | None = None,
    test: str | Path | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    rows: str | Iterable[str] | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    settings: Mapping[str, Any] | None = None,
    protocol: str = "coco",
    device: str = "auto",
    progress: Progress = silent,
) -> Ablation:
    """Train each row of `paper` (msf-yolo or yolofly) with the paper's recipe and the same budget.

    `rows` names other models than the paper's, as a list or "A,B". Scores are on `test`, or else on the
    validation data. Called again with the same `out`, it keeps finished rows and resumes an unfinished one.
    """
    published = paper_named(paper)
    protocol_named(protocol)
    budgets = [budget for budget in (minutes, epochs) if budget is not None]
    if len(budgets) > 1 or not all(budget > 0 for budget in budgets):  # before --overwrite forgets any row
        raise SkyspeckError("give a budget above 0 in --minutes or --epochs, not both")
    require_extra("train", "an ablation")
    from skyspeck.nn.yolo.spec import parse_yolo
    from skyspeck.training.ablation import RowRun, engine_name, table_rows
    from skyspeck.training.data import training_data
    from skyspeck.training.recipe import recipe_for
    from skyspeck.training.team import choose_device

    if "area_weight" in (settings or {}):
        raise SkyspeckError(
            "area_weight would give every row ACIoU: name such rows instead, as yolo11n+aciou=0.25"
        )
    names = rows.split(",") if isinstance(rows, str) else list(rows or published.rows)
    # However a row of the paper is spelled, it is trained once and gets its published figures.
    known = {parse_yolo(name): name for name in (*(name.strip() for name in names), *published.rows)}
    models = list(dict.fromkeys(known[parse_yolo(name.strip())] for name in names))
    recipes = {model: recipe_for(model, paper, on_gpu=False).changed(settings or {}) for model in models}
    hardware = choose_device(device)

    folder = local_path(out) if out else Path("runs", f"ablate-{paper}")
    runs = [RowRun(model, folder / model) for model in models]
    ours = any(RowRun(row.name, row).begun for row in folder.glob("*"))
    output_folder(folder, "ablate", (MARKDOWN, CSV, PLOT), overwrite or ours)
    progress("reading labels", 0, None)
    training, scored_on = training_data(data, val)
    if test:
        scored_on = load_dataset(test, prefer="test")
    for run in runs:
        if overwrite:
            run.forget()
        elif run.begun:
            run.check(training, recipes[run.model], minutes, epochs)

    budget = f"{minutes:g} minutes" if minutes else f"{epochs or recipes[models[0]].epochs:g} epochs at most"
    scored = []
    for number, run in enumerate(runs, 1):
        logger.info("Row %d of %d: %s, %s.", number, len(runs), run.model, "done" if run.finished else budget)
        if not run.finished:
            trained = train(
                data,
                val=val,
                model=run.model,
                minutes=minutes,
                epochs=epochs,
                out=run.folder,
                resume=run.begun,
                overwrite=overwrite,
                recipe=paper,
                settings=settings,
                device=device,
                progress=progress,
            )
            if not trained.finished:
                logger.warning("To go on with the whole ablation, run its command again without --overwrite.")
                break
        scored.append((run, run.scores(scored_on, protocol, hardware, progress)))
    if not scored:
        return Ablation(folder, [], False)

    progress("timing", 0, None)
    table = table_rows(scored, published.rows, hardware)
    changes = "".join(f", {name}={value}" for name, value in (settings or {}).items())
    notes = [
        f"Figures in brackets are published, for {published.conditions}.",
        f"Each row: the paper's recipe{changes}; {budget} "
        f"on {len(training.samples):,} images of {data}; one run.",
        f"Scores in percent: {protocol} protocol, {len(scored_on.samples):,} "
        f"images of {test or val or data} (split: {scored_on.split}); "
        "P and R at IoU 0.5 and the confidence of best F1.",
        f"Costs: one 640x640 image, float32, {len(training.classes)} classes. ms is the network alone "
        f"({engine_name(hardware)}); MB is its weights and the peak of its tensors.",
    ]
    write_ablation(table, f"{published.title}: ablation", notes, folder)
    return Ablation(folder, table, len(scored) == len(runs))
