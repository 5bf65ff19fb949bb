"""Which images train and which validate."""

from pathlib import Path
from typing import NamedTuple

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.load import load_dataset, load_splits
from skyspeck.datasets.split import split_by_clip


class Splits(NamedTuple):
    training: Dataset
    validation: Dataset


def training_data(data: str | Path, val: str | Path | None) -> Splits:
    """Validation is `val`, else the data's own split, else a slice split by clip; never its test split."""
    splits = load_splits(data)
    training = splits.get("train") or splits.get("all") or load_dataset(data, prefer="train")
    if not any(len(sample.boxes) for sample in training.samples):
        raise SkyspeckError(f"{data} has no labelled objects to train on")
    if val:
        return Splits(training, load_dataset(val, prefer="val"))
    if "val" in splits and "train" in splits:
        return Splits(training, splits["val"])
    return Splits(*split_by_clip(training))
