"""The training loop: steps, validation, checkpoints, and when to stop."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.interruption import interruption
from skyspeck.core.progress import Progress
from skyspeck.datasets.dataset import Dataset
from skyspeck.nn.runner import TorchRunner
from skyspeck.output.history import write_history
from skyspeck.training.batch import Batch
from skyspeck.training.budget import Budget
from skyspeck.training.feed import Feed
from skyspeck.training.finish import finish_after
from skyspeck.training.learner import Learner
from skyspeck.training.loss import LOSS_NAMES
from skyspeck.training.record import Record
from skyspeck.training.team import Team
from skyspeck.training.validation import validate, validation_loss, with_scores

logger = logging.getLogger(__name__)

CHECKPOINT, HISTORY = "checkpoint.safetensors", "history.csv"
ROWS = 60  # of the history, over a whole run
SAVE_EVERY = 60.0  # seconds
CLEARLY_WORSE = (
    0.95  # a small validation set is noisy: later weights win unless their AP falls under this share
)


@dataclass
class Loop:
    learner: Learner
    feed: Feed
    validation: Dataset
    budget: Budget
    record: Record
    team: Team
    folder: Path
    checks: int  # validations over the whole run
    kept: dict[str, Tensor] = field(default_factory=dict)  # the averaged weights that validation chose

    def run(self, report: Progress) -> bool:
        """Train to the end of the budget or of the recipe's patience. False if Ctrl-C came first."""
        learner, record = self.learner, self.record
        rows = self.checks * math.ceil(ROWS / self.checks)
        stretch, saved = _Stretch(), time.monotonic()
        with interruption() as interrupted:
            for pixels, batch in self._batches():
                before = record.progress
                stretch.terms.append(learner.step(pixels, batch, before))
                record.progress, stop = self.team.agree(
                    self.budget.progress(learner.steps), interrupted.is_set()
                )
                done = self.team.leads and self._look_back(stretch, before, rows, bool(stop))
                if _passed(before, record.progress, self.checks):
                    record.progress = self.team.agree(1.0 if done else record.progress)[0]
                ending = stop or record.progress >= 1
                if self.team.leads and (ending or time.monotonic() - saved > SAVE_EVERY):
                    self._save()
                    saved = time.monotonic()
                if ending:
                    break
                report(f"training, epoch {learner.steps / self.feed.steps_per_epoch:.1f}", record.progress, 1)
        return record.progress >= 1

    def _batches(self) -> Iterator[tuple[Tensor, Batch]]:
        with closing(self.feed.batches(self.learner.steps)) as batches:
            while self.record.progress < 1 - self.record.recipe.calm:
                yield next(batches)
        yield from self.feed.calmed().batches(self.learner.steps)

    def _look_back(self, stretch: _Stretch, before: float, rows: int, stopping: bool) -> bool:
        """Add a row to the history and validate, if either is due. True when patience has run out."""
        record, steps = self.record, self.learner.steps
        if not (stopping or _passed(before, record.progress, rows)):
            return False
        row = {"minutes": self.budget.elapsed / 60, "step": steps, "epoch": steps / self.feed.steps_per_epoch}
        record.history.append(row | stretch.close(record.recipe.batch))
        if not (stopping or _passed(before, record.progress, self.checks)):
            return False
        self._validate(record.history[-1])
        stretch.restart()
        return self._out_of_patience()

    def _validate(self, row: dict[str, float]) -> None:
        network, card, recipe = self.learner.averaged, self.record.card, self.record.recipe
        _check_finite(network.state_dict())
        began = self.budget.elapsed
        result = validate(TorchRunner(network, card, self.team.device), self.validation)
        # The first estimate timed the network alone, which on a fast processor is the lesser part.
        self.budget.reserve = max(self.budget.reserve, finish_after(self.budget.elapsed - began))
        row |= {"ap": result.ap, "ap50": result.ap50}
        if recipe.watch == "loss":
            row["validation_loss"] = validation_loss(
                network, self.validation, card.view, recipe, self.team.device
            )
        if result.ap >= CLEARLY_WORSE * max(earlier.get("ap", 0) for earlier in self.record.history):
            self.kept = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            self.record.card = with_scores(card, result)
        logger.info(
            "%5.1f min, epoch %5.1f: validation AP %.1f, AP50 %.1f",
            *(row["minutes"], row["epoch"], 100 * result.ap, 100 * result.ap50),
        )

    def _out_of_patience(self) -> bool:
        recipe = self.record.recipe
        rows = [row for row in self.record.history if "ap" in row]
        best = max(
            reversed(rows), key=lambda row: row["ap"] if recipe.watch == "ap" else -row["validation_loss"]
        )
        if not recipe.patience or rows[-1]["epoch"] - best["epoch"] < recipe.patience:
            return False
        logger.info("Stopping: no gain in the last %d epochs.", recipe.patience)
        return True

    def _save(self) -> None:
        state = self.learner.state() | {f"kept/{name}": tensor for name, tensor in self.kept.items()}
        _check_finite(state)
        self.record.seconds = self.budget.elapsed
        self.record.save(self.folder / CHECKPOINT, state)
        write_history(self.record.history, self.folder / HISTORY)


class _Stretch:
    """The steps since the last row of the history. Losses stay on the device until the row is written."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.terms: list[Tensor] = []
        self.began = time.monotonic()

    def close(self, batch: int) -> dict[str, float]:
        means = torch.stack(self.terms).mean(0).tolist()
        speed = len(self.terms) * batch / (time.monotonic() - self.began)
        self.restart()
        return {**dict(zip(LOSS_NAMES, means, strict=True)), "images_per_second": speed}


def _check_finite(tensors: dict[str, Tensor]) -> None:
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise SkyspeckError("the weights are no longer finite: train with a lower --set rate=")


def _passed(before: float, after: float, marks: int) -> bool:
    """Whether progress went past one of `marks` evenly spaced points."""
    return int(after * marks) > int(before * marks)
