"""One run from its record to its model files, whether new or resumed."""

import logging
import math
from pathlib import Path

from skyspeck.core.card import Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress
from skyspeck.nn.runner import TorchRunner
from skyspeck.output.history import plot_history
from skyspeck.training.budget import Budget
from skyspeck.training.data import Splits
from skyspeck.training.feed import Feed
from skyspeck.training.finish import seconds_to_finish, write_models
from skyspeck.training.learner import Learner, under
from skyspeck.training.loop import Loop
from skyspeck.training.plan import Plan
from skyspeck.training.process import tuned_process
from skyspeck.training.team import Team
from skyspeck.training.validation import thinned, with_second_opinion

logger = logging.getLogger(__name__)

CURVES = "curves.png"
CHECKS = 4
USELESS_AP50 = 2.0
# Under a budget in minutes, validation looks at no more than this many megapixels for each minute.
VALIDATION_MEGAPIXELS = {"cpu": 4.0, "cuda": 25.0}


def carry_out(
    plan: Plan, splits: Splits, team: Team, folder: Path, started: float, progress: Progress
) -> bool:
    """Train, and write the models. False if Ctrl-C cut it short."""
    (training, validation), record = splits, plan.record
    recipe, view = record.recipe, record.card.view
    if recipe.batch < team.size:
        raise SkyspeckError(
            f"a batch of {recipe.batch} cannot be shared by {team.size} processes: raise --set batch="
        )
    feed, learner = Feed(training, view, recipe, team), Learner(plan.network, recipe, team, plan.teacher)
    budget = Budget.of(record.minutes, record.epochs * feed.steps_per_epoch, started)
    checks = math.ceil(record.epochs) if recipe.patience else CHECKS
    if record.minutes is not None:
        validation = thinned(validation, view, record.minutes * VALIDATION_MEGAPIXELS[team.device.type])
        budget.reserve = seconds_to_finish(learner.averaged, record.card, validation)
        checks = max(CHECKS, int(record.minutes / 10))
    loop = Loop(learner, feed, validation, budget, record, team, folder, checks)
    if plan.state:
        learner.restore(plan.state)
        budget.resume_at(record.progress, record.seconds)
        loop.kept = under(plan.state, "kept")
    seen, held = len(validation.samples), len(splits.validation.samples)
    length, unit = (record.minutes, "minute") if record.minutes else (record.epochs, "epoch")
    logger.info(
        "Training %s on %d images, validating on %s; %s on %s.",
        *(record.card.architecture, len(training.samples), held if seen == held else f"{seen} of {held}"),
        *(f"{length:g} {unit}{'s' * (length != 1)}", team.device.type),
    )
    with tuned_process(team.loaders):
        finished = record.progress >= 1 or loop.run(progress)
    if team.leads:
        progress("exporting", 0, None)
        learner.averaged.load_state_dict(loop.kept)
        runner = TorchRunner(learner.averaged, record.card, team.device)
        record.card = with_second_opinion(record.card, runner, validation)
        write_models(learner.averaged, record.card, training, validation, folder)
        plot_history(record.history, folder / CURVES)
        _sum_up(record.card)
    return finished


def _sum_up(card: Card) -> None:
    ap, ap50 = (100 * card.scores[f"validation {name}"] for name in ("ap", "ap50"))
    logger.info("Validation AP %.1f, AP50 %.1f; its default --conf is %g.", ap, ap50, card.threshold)
    if ap50 < USELESS_AP50:
        logger.warning("The model finds almost nothing yet: train for longer, or look at `skyspeck check`.")
