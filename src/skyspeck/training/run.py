"""One run from its record to its model files, whether new or resumed."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress
from skyspeck.datasets.dataset import Dataset
from skyspeck.nn.network import Network
from skyspeck.nn.speck import Speck
from skyspeck.output.history import plot_history
from skyspeck.training.budget import Budget
from skyspeck.training.feed import Feed
from skyspeck.training.finish import seconds_to_finish, write_models
from skyspeck.training.learner import Learner, under
from skyspeck.training.loop import Loop
from skyspeck.training.process import tune_process
from skyspeck.training.record import Record
from skyspeck.training.team import Team
from skyspeck.training.validation import thinned

logger = logging.getLogger(__name__)

CURVES = "curves.png"
CHECKS = 4
# Under a budget in minutes, validation looks at no more than this many megapixels for each minute.
VALIDATION_MEGAPIXELS = {"cpu": 4.0, "cuda": 25.0}


def carry_out(
    network: Network,
    teacher: Network | None,
    record: Record,
    state: Mapping[str, Tensor] | None,
    training: Dataset,
    validation: Dataset,
    team: Team,
    folder: Path,
    started: float,
    progress: Progress,
) -> bool:
    """Train, from `state` if the run is resumed, and write the models. False if Ctrl-C cut it short."""
    recipe, view = record.recipe, record.card.view
    if recipe.batch < team.size:
        raise SkyspeckError(
            f"a batch of {recipe.batch} cannot be shared by {team.size} processes: raise --set batch="
        )
    if teacher and not (isinstance(teacher, Speck) == isinstance(network, Speck)):
        raise SkyspeckError("a teacher must be of the student's family, such as speck-s for speck-n")
    if team.leads:
        folder.mkdir(parents=True, exist_ok=True)
    tune_process()
    feed, learner = Feed(training, view, recipe, team), Learner(network, recipe, team, teacher)
    budget = Budget.of(record.minutes, record.epochs * feed.steps_per_epoch, started)
    checks = math.ceil(record.epochs) if recipe.patience else CHECKS
    if record.minutes is not None:
        validation = thinned(validation, view, record.minutes * VALIDATION_MEGAPIXELS[team.device.type])
        budget.reserve = seconds_to_finish(learner.averaged, record.card, validation)
        checks = max(CHECKS, int(record.minutes / 10))
    loop = Loop(learner, feed, validation, budget, record, team, folder, checks)
    if state:
        learner.restore(state)
        budget.resume_at(record.progress, record.seconds)
        loop.kept = under(state, "kept")
    logger.info(
        "Training %s on %d images, validating on %d; %s on %s.",
        *(record.card.architecture, len(training.samples), len(validation.samples)),
        f"{record.minutes:g} minutes" if record.minutes else f"{record.epochs:g} epochs",
        team.device.type,
    )
    finished = record.progress >= 1 or loop.run(progress)
    if team.leads:
        progress("exporting", 0, None)
        learner.averaged.load_state_dict(loop.kept)
        write_models(learner.averaged, record.card, training, validation, folder)
        plot_history(record.history, folder / CURVES)
    return finished
