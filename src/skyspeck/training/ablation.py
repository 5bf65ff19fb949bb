"""One row of an ablation: whether its run may go on, and what its model measures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from skyspeck.core.cost import COST_SIDE
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import atomic_path
from skyspeck.core.progress import Progress
from skyspeck.datasets.dataset import Dataset
from skyspeck.detection.detector import Detector
from skyspeck.nn.checkpoint import load_model
from skyspeck.nn.cost import measure_cost
from skyspeck.nn.export.graph import trace
from skyspeck.nn.runner import TorchRunner
from skyspeck.output.ablation import Row
from skyspeck.runtime.cores import usable_cores
from skyspeck.runtime.onnx_runner import OnnxRunner
from skyspeck.runtime.runner import Runner
from skyspeck.runtime.timing import best_seconds
from skyspeck.scoring.predict import SCORING_CONF, detect_dataset
from skyspeck.scoring.published import Results
from skyspeck.scoring.score import score
from skyspeck.training.finish import WEIGHTS
from skyspeck.training.loop import CHECKPOINT
from skyspeck.training.plan import digest
from skyspeck.training.recipe import Recipe
from skyspeck.training.record import Record

SCORES = "scores.json"  # written last, so it also marks a row as finished
TIMING_ROUNDS = 10


@dataclass(frozen=True)
class RowRun:
    """A model of the table, and the ordinary training folder that it gets."""

    model: str
    folder: Path

    @property
    def begun(self) -> bool:
        return (self.folder / CHECKPOINT).is_file()

    @property
    def finished(self) -> bool:
        return self.begun and (self.folder / SCORES).is_file()

    def forget(self) -> None:
        for name in (SCORES, CHECKPOINT):
            (self.folder / name).unlink(missing_ok=True)

    def check(self, training: Dataset, recipe: Recipe, minutes: float | None, epochs: float | None) -> None:
        """Refuse a run that began on other terms: its row could not be compared with the rest."""
        record, _ = Record.load(self.folder / CHECKPOINT)
        differences = {
            "other labels": record.data != digest(training),
            "another recipe": record.recipe != recipe,
            "another budget": (record.minutes, record.epochs) != (minutes, epochs or recipe.epochs),
        }
        for difference in filter(differences.get, differences):
            raise SkyspeckError(
                f"{self.folder} began with {difference}: repeat that command, choose another --out, "
                "or add --overwrite"
            )

    def scores(
        self, dataset: Dataset, protocol: str, device: torch.device, progress: Progress
    ) -> dict[str, Any]:
        """The float weights' scores, kept for the next call. INT8 suits some rows and not others."""
        path = self.folder / SCORES
        key = [digest(dataset), protocol, (self.folder / WEIGHTS).stat().st_mtime_ns]
        if path.is_file() and (kept := _read_scores(path)).get("key") == key:
            return kept
        detector = Detector(TorchRunner(*load_model(self.folder / WEIGHTS), device), conf=SCORING_CONF)
        scores = score(dataset, detect_dataset(detector, dataset, progress), protocol).to_json()
        scores |= {"key": key, "epochs": Record.load(self.folder / CHECKPOINT)[0].history[-1]["epoch"]}
        with atomic_path(path) as scratch:
            scratch.write_text(json.dumps(scores, indent=1), encoding="utf-8")
        return scores


def _read_scores(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        return {}


def table_rows(
    scored: Sequence[tuple[RowRun, dict[str, Any]]], published: dict[str, Results], device: torch.device
) -> list[Row]:
    """Add costs to the scores. All rows are timed together, so the machine is in one state for all."""
    rows, runners = [], list[Runner]()
    for run, scores in scored:
        network, card = load_model(run.folder / WEIGHTS)
        cost, classes = measure_cost(network), scores["per_class"]
        ours = Results(
            **{name: 100 * scores[name] for name in ("precision", "recall", "ap50", "ap")},
            parameters_m=cost.parameters / 1e6,
            gflops=cost.gflops,
            memory_mb=cost.memory_mb,
            class_ap50={name: 100 * figures["ap50"] for name, figures in classes.items()},
        )
        class_ap = {name: 100 * figures["ap"] for name, figures in classes.items()}
        rows.append(Row(run.model, scores["epochs"], ours, class_ap, published.get(run.model, Results())))
        if device.type == "cpu":
            runners.append(OnnxRunner(trace(network, card).SerializeToString()))
        else:
            runners.append(TorchRunner(network, card, device))
    seconds = best_seconds(runners, (1, COST_SIDE, COST_SIDE, 3), TIMING_ROUNDS)
    return [
        replace(row, ours=replace(row.ours, latency_ms=1000 * taken))
        for row, taken in zip(rows, seconds, strict=True)
    ]


def engine_name(device: torch.device) -> str:
    """What `table_rows` times on."""
    if device.type == "cpu":
        return f"ONNX Runtime, {usable_cores()} CPU cores"
    return f"torch, {torch.cuda.get_device_name(device)}"
