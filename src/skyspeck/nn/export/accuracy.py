"""What an export costs in accuracy, on labelled data."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from skyspeck.core.card import Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress
from skyspeck.datasets.dataset import Dataset, class_positions
from skyspeck.datasets.images import read_image
from skyspeck.datasets.load import load_splits
from skyspeck.detection.detector import Detector
from skyspeck.runtime.runner import Runner
from skyspeck.scoring.predict import SCORING_CONF, detect_dataset
from skyspeck.scoring.score import Figures, score

CALIBRATION_IMAGES = 32
LONGEST_SIDE = 1536  # of the part of an image that calibrates, which bounds time and memory
SCORED_IMAGES = 600
TELLING_OBJECTS = 300  # the AP of a size with fewer objects than this is mostly chance
SIZE_ALLOWANCE = 3  # how many times the overall limit a single size may lose


@dataclass(frozen=True)
class Change:
    """For all objects, or for those of one size. Recall is at the model's threshold."""

    original: Figures
    export: Figures

    @property
    def points_lost(self) -> float:
        return 100 * (self.original.ap - self.export.ap)


def split_data(data: str | Path, card: Card, progress: Progress) -> tuple[list[np.ndarray], Dataset]:
    """Images to calibrate on, as the network sees them, and others to score on."""
    splits = load_splits(data, progress)
    source = splits.get("train") or next(iter(splits.values()))
    if class_positions(source.classes, card.classes).max(initial=-1) < 0:
        raise SkyspeckError(f"{data} has none of the model's classes ({', '.join(card.classes)})")
    scored = next((split for name in ("val", "test") if (split := splits.get(name))), source)
    spare = (len(source.samples) + 1) // 2 if scored is source else len(source.samples)
    chosen = source.evenly(min(CALIBRATION_IMAGES, spare))
    others = tuple(sample for sample in scored.samples if sample not in chosen.samples)
    seen = (read_image(each.image, card.view.scale_for(each.width, each.height)) for each in chosen.samples)
    images = [pixels[:LONGEST_SIDE, :LONGEST_SIDE].copy() for pixels in seen]
    return images, replace(scored, samples=others or scored.samples).evenly(SCORED_IMAGES)


def measure_changes(
    original: Runner, export: Runner, dataset: Dataset, progress: Progress
) -> dict[str, Change]:
    """Under the coco protocol: "all", then each range of sizes, in pixels."""
    before, after = (
        score(
            dataset,
            detect_dataset(Detector(runner, conf=SCORING_CONF), dataset, progress),
            threshold=runner.card.threshold,
        )
        for runner in (original, export)
    )
    by_size = {size: Change(figures, after.per_size[size]) for size, figures in before.per_size.items()}
    return {"all": Change(before, after), **by_size}


def check_changes(changes: dict[str, Change], max_loss: float) -> None:
    for size, change in changes.items():
        limit = max_loss if size == "all" else SIZE_ALLOWANCE * max_loss
        if change.points_lost > limit and (size == "all" or change.original.objects >= TELLING_OBJECTS):
            losses = ", ".join(f"{name}: {each.points_lost:.1f}" for name, each in changes.items())
            objects = changes["all"].original.objects
            doubt = f"With only {objects} objects scored, that may be chance. " * (objects < TELLING_OBJECTS)
            raise SkyspeckError(
                f"the export was refused: it loses too much AP (points by object size; {losses}). "
                f"{doubt}Export in float, or raise --max-loss"
            )
