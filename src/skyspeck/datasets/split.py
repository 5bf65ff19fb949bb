"""Holding out a validation slice that shares no scene with the training images."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset

MOST_HELD_OUT = 300  # images; more would slow validation without making it much surer
MOST_CANDIDATES = 2000  # clips weighed, which keeps the choice quick on a large dataset
MOST_OF_A_CLASS = 0.5 + 1e-9  # training keeps at least half of every class
RUNS_HELD_OUT = 4  # where clips must be cut, about this many stretches are held out

VISDRONE_NAME = re.compile(r"(\d{7})_\d{5}_[a-z]_\d{7}")
# Roboflow's copies of one photo, and DOTA's tiles of one image (NAME__SCALE__X___Y).
PART_OF_PHOTO = re.compile(r"(_(jpe?g|png|bmp|tiff?|webp))?\.rf\.\w+$|__[\d.]+__\d+___\d+$", re.IGNORECASE)
FRAME_NUMBER = re.compile(r"(.*?)(?<!\d)(\d{1,18})\)?")

Photo = list[int]  # the samples that were made from one photo
Clip = list[Photo]  # in the order of the flight


def split_by_clip(dataset: Dataset, share: float = 0.1) -> tuple[Dataset, Dataset]:
    """The training part and the held-out part, the same on every call.

    Whole clips are held out, chosen so that each class gives about `share` of its objects. Where all clips
    are too long for that, stretches of consecutive photos stand in. Of a held-out clip that passes
    `MOST_HELD_OUT`, the surplus goes into neither part.
    """
    count = len(dataset.samples)
    if count < 2:
        raise SkyspeckError(
            "one image cannot be split into training and validation: add images, or give --val"
        )
    wanted = min(max(round(count * share), 1), MOST_HELD_OUT)
    groups = _groups([sample.image for sample in dataset.samples], wanted)
    objects = np.array([np.bincount(s.class_ids, minlength=len(dataset.classes)) for s in dataset.samples])
    held = sorted(_choose(groups, objects, wanted))
    kept = sorted(set(range(count)) - set(held))
    if len(held) > 1.5 * MOST_HELD_OUT:
        held = [held[index] for index in np.linspace(0, len(held) - 1, MOST_HELD_OUT).astype(int)]
    train, val = (tuple(dataset.samples[index] for index in part) for part in (kept, held))
    return replace(dataset, samples=train, split="train"), replace(dataset, samples=val, split="val")


def _clips(images: list[Path]) -> list[Clip]:
    clips: dict[tuple[Path, str], dict[tuple[int, str], Photo]] = defaultdict(lambda: defaultdict(list))
    for index, image in enumerate(images):
        photo = PART_OF_PHOTO.sub("", image.stem)
        if named := VISDRONE_NAME.match(photo):
            clip, number = named[1], 0
        elif numbered := FRAME_NUMBER.fullmatch(photo):
            clip, number = numbered[1], int(numbered[2])
        else:
            clip, number = photo, 0
        clips[image.parent, clip][number, photo].append(index)
    return [[photos[key] for key in sorted(photos)] for _, photos in sorted(clips.items())]


def _groups(images: list[Path], wanted: int) -> list[list[int]]:
    """The sets of samples that may be held out, each only as a whole."""
    clips = _clips(images)
    whole = [[index for photo in clip for index in photo] for clip in clips]
    spare = [clip for clip in whole if len(clip) <= max(len(images) / 3, 1)]
    if sum(map(len, spare)) >= wanted / 2:
        return spare
    runs: list[list[int]] = []
    for clip in clips:
        runs.append([])
        for photo in clip:
            if len(runs[-1]) >= wanted / RUNS_HELD_OUT:
                runs.append([])
            runs[-1] += photo
    return runs if len(runs) > 1 else [[index] for index in range(len(images))]


def _choose(groups: list[list[int]], objects: np.ndarray, wanted: int) -> list[int]:
    """Adds, one by one, the group that leaves the classes' held-out shares closest to that of the images."""
    groups = [groups[index] for index in np.random.RandomState(0).permutation(len(groups))[:MOST_CANDIDATES]]
    objects = objects[:, objects.any(axis=0)]
    shares = np.array([objects[group].sum(axis=0) for group in groups]) / objects.sum(axis=0)  # [G, classes]
    lengths = np.array([len(group) for group in groups])
    free = np.ones(len(groups), bool)
    held: list[int] = []
    held_shares = np.zeros(objects.shape[1])
    while len(held) < wanted and free.any():
        after, length = held_shares + shares, len(held) + lengths
        excess = (length / wanted - 1.1).clip(min=0)
        starved = (after > MOST_OF_A_CLASS).sum(axis=1)
        allowed = free & (excess == 0) & (starved <= (held_shares > MOST_OF_A_CLASS).sum())
        if held and not allowed.any():
            break
        uneven = np.square(after / (length / len(objects))[:, None] - 1).clip(max=4).sum(axis=1)
        cost = uneven + (after == 0).sum(axis=1) + 1e3 * excess + 1e6 * starved
        best = int(np.where(allowed if held else free, cost, np.inf).argmin())
        free[best], held, held_shares = False, held + groups[best], after[best]
    # A rare class cannot give an even share, but should still be heard in validation.
    for class_id in range(len(held_shares)):
        rare = shares[:, class_id] > 0
        spared = ((held_shares + shares <= MOST_OF_A_CLASS) | (shares == 0)).all(axis=1)
        allowed = free & rare & spared & (len(held) + lengths <= 1.5 * wanted)
        if not held_shares[class_id] and allowed.any():
            best = int(np.where(allowed, lengths, np.inf).argmin())
            free[best], held, held_shares = False, held + groups[best], held_shares + shares[best]
    return held
