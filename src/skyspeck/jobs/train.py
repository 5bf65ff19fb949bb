"""`skyspeck.train`: from labelled images to a model."""

import logging
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skyspeck.core.card import Card
from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.files import local_path, output_folder
from skyspeck.core.progress import Progress, silent
from skyspeck.jobs.saving import results_folder

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    model: Path  # model.onnx, for `Detector`
    weights: Path  # model.safetensors, to train further or export
    card: Card
    history: list[dict[str, float]]
    finished: bool  # False after Ctrl-C: the model works, and `resume=True` goes on


def train(
    data: str | Path,
    *,
    val: str | Path | None = None,
    model: str | Path = "aerial",
    minutes: float | None = None,
    epochs: float | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    teacher: str | Path | None = None,
    terms: str | None = None,
    ground_resolution: float | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Trained:
    """Train `model` (bundled, a .safetensors file or an architecture) on `data`, within a budget.

    `settings` changes fields of the recipe. `teacher` is a larger model of the same classes to learn from.
    The data's `terms` of use and its `ground_resolution`, in metres a pixel, go into the card.
    A resumed run keeps its model, recipe and budget.
    """
    started = time.monotonic()
    if minutes is not None and epochs is not None:
        raise SkyspeckError("give --minutes or --epochs, not both")
    if not all(value is None or 0 < value < 1e9 for value in (minutes, epochs, ground_resolution)):
        raise SkyspeckError("--minutes, --epochs and --ground-resolution must be above 0")
    require_extra("train", "training")
    from skyspeck.training.data import training_data
    from skyspeck.training.finish import MODEL, WEIGHTS
    from skyspeck.training.loop import CHECKPOINT
    from skyspeck.training.plan import Request, new_plan, resumed_plan
    from skyspeck.training.run import carry_out
    from skyspeck.training.team import join_team

    results = (MODEL, WEIGHTS, CHECKPOINT)
    if resume:
        folder = local_path(out) if out else _latest_run(CHECKPOINT)
    else:
        folder = output_folder(out, "train", results, overwrite)
    asked = Request(model, recipe, settings or {}, minutes, epochs, teacher, terms, ground_resolution)
    progress("reading labels", 0, None)
    splits = training_data(data, val)
    with join_team(device) as team, ExitStack() as claims:
        if resume:
            plan = resumed_plan(asked, splits.training, folder / CHECKPOINT)
        else:
            plan = new_plan(asked, splits.training, team)
            if team.leads:
                folder = claims.enter_context(results_folder(out, "train", results, overwrite))
        finished = carry_out(plan, splits, team, folder, started, progress)
    if not finished:
        logger.warning("Stopped early. To go on: the same command with --resume --out %s", folder)
    return Trained(folder / MODEL, folder / WEIGHTS, plan.record.card, plan.record.history, finished)


def _latest_run(checkpoint: str) -> Path:
    found = max(
        Path("runs").glob(f"train*/{checkpoint}"), key=lambda path: path.stat().st_mtime, default=None
    )
    if found is None:
        raise SkyspeckError("there is no run to resume under runs/: name its folder with --out")
    return found.parent
