"""Opening a labelled data set as it comes."""

import json
from pathlib import Path

import numpy as np

from skyspeck.datasets.dataset import Dataset, Sample
from skyspeck.media.photo import photo_size

NAMES = (
    "pedestrian",
    "people",
    "bicycle",
    "car",
    "van",
    "truck",
    "tricycle",
    "awning-tricycle",
    "bus",
    "motor",
)


def _visdrone(folder: Path) -> Dataset:
    samples = []
    for image in sorted(folder.glob("images/*.jpg")):
        lines = (folder / "annotations" / f"{image.stem}.txt").read_text().split()
        rows = np.array([line.split(",")[:6] for line in lines], float).reshape(-1, 6)
        rows = rows[(rows[:, 2:4] > 0).all(axis=1) & (rows[:, 5] < 11)]
        rows[:, 2:4] += rows[:, :2]
        kept = rows[rows[:, 5] > 0]
        ignored = rows[rows[:, 5] == 0, :4]
        samples.append(
            Sample(
                image, *photo_size(image), kept[:, :4], kept[:, 5].astype(int) - 1, kept[:, 4] == 0, ignored
            )
        )
    return Dataset("visdrone", NAMES, tuple(samples))


def _coco(index: Path) -> Dataset:
    data = json.loads(index.read_text())
    found: dict[int, list[list[float]]] = {image["id"]: [] for image in data["images"]}
    for each in data["annotation"]:
        found[each["image_id"]].append([*each["bbox"], each["category_id"]])
    samples = []
    for image in data["images"]:
        rows = np.array(found[image["id"]], float).reshape(-1, 5)
        rows = rows[(rows[:, 2:4] > 0).all(axis=1)]
        rows[:, 2:4] += rows[:, :2]
        kept = rows[rows[:, 4] < 4]
        path = index.parents[1] / index.stem / image["filename"]
        samples.append(
            Sample(
                path,
                image["width"],
                image["height"],
                kept[:, :4],
                kept[:, 4].astype(int),
                np.zeros(len(kept), bool),
                rows[rows[:, 4] == 4, :4],
            )
        )
    return Dataset("coco", tuple(each["name"] for each in data["categories"][:4]), tuple(samples))


def load_splits(path: str | Path) -> dict[str, Dataset]:
    path = Path(path)
    if path.is_file():
        return {"all": _coco(path)}
    if indexes := sorted(path.glob("annotations/*.json")):
        return {index.stem: _coco(index) for index in indexes}
    if (path / "images").is_dir():
        return {"all": _visdrone(path)}
    return {split: _visdrone(path / f"VisDrone2019-DET-{split}") for split in ("train", "val")}


def load_dataset(path: str | Path, prefer: str = "train") -> Dataset:
    splits = load_splits(path)
    return splits.get(prefer) or splits["all"]
