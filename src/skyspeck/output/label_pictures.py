"""Labels on their images: the contact sheet of `check`, and the worst images of `eval`."""

import contextlib
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from skyspeck.core.boxes import centres, object_sizes, sizes
from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset, Sample
from skyspeck.datasets.images import read_image
from skyspeck.media.photo import save_photo
from skyspeck.media.sources import RESULTS_MARK
from skyspeck.output.drawing import colour_of, draw, draw_text
from skyspeck.scoring.mistakes import Mistakes

GREY, GREEN, RED, YELLOW = (170, 170, 170), (0, 230, 110), (255, 50, 50), (255, 220, 0)
PAPER = 24

WORST_IMAGES = 6
LONGEST_SIDE = 2400
MARKS = {"ignored": GREY, "found": GREEN, "false alarm": YELLOW, "missed": RED}  # the last is drawn on top

SCENES, SCENE_WIDTH = (4, 2), 480  # across and down; pixels
CROPS, CROP_SIDE = 16, 120  # for each class; as wide together as the scenes
MOST_CLASSES = 24
CAPTION = 20  # rows of pixels


def save_worst_images(folder: Path, mistakes: Mistakes) -> None:
    """The images with most mistakes, numbered from the worst."""
    folder.mkdir()
    (folder / RESULTS_MARK).touch()
    dataset, labels, found = mistakes.contest.dataset, mistakes.contest.labels, mistakes.contest.found
    for rank, index in enumerate(mistakes.worst_images(WORST_IMAGES), start=1):
        sample = dataset.samples[index]
        marked = ((labels, mistakes.hits), (found, mistakes.false_alarms), (labels, mistakes.misses))
        groups = [sample.ignored, *(table.boxes[rows[table.images[rows] == index]] for table, rows in marked)]
        scale = min(LONGEST_SIDE / max(sample.width, sample.height), 1)
        colours = np.repeat(list(MARKS.values()), list(map(len, groups)), axis=0)
        with contextlib.suppress(SkyspeckError):  # result files can be scored although an image is cut short
            picture, x = _boxed(sample, scale, np.vstack(groups), colours), 0
            for (word, colour), boxes in zip(MARKS.items(), groups, strict=True):
                x += draw_text(picture, f"{word} {len(boxes)}", (x, 0), colour, 16)[0] if len(boxes) else 0
            save_photo(folder / f"{rank}-{sample.image.stem[:60]}.jpg", picture)


def contact_sheet(dataset: Dataset) -> np.ndarray:
    """Some whole images with their boxes, then a row of each class's objects from small to large."""
    counts = dataset.class_counts()
    commonest = sorted(filter(counts.get, counts), key=lambda name: -counts[name])[:MOST_CLASSES]
    crops = _crops(dataset, [dataset.classes.index(name) for name in commonest])
    rows = [_scenes(dataset)]
    for name, row in zip(commonest, crops, strict=True):
        caption = np.full((CAPTION, row.shape[1], 3), PAPER, np.uint8)
        draw_text(caption, f"{name} {counts[name]:,}", (0, 4), colour_of(dataset.classes.index(name)))
        rows += [caption, row]
    return np.vstack(rows)


def _scenes(dataset: Dataset) -> np.ndarray:
    samples = dataset.evenly(SCENES[0] * SCENES[1]).samples
    width = SCENE_WIDTH
    height = min(max(width * sample.height // sample.width for sample in samples) + 8, width)
    sheet = np.full((-(-len(samples) // SCENES[0]) * height, SCENES[0] * width, 3), PAPER, np.uint8)
    for index, sample in enumerate(samples):
        scale = min((width - 4) / sample.width, (height - 4) / sample.height)
        colours = np.array([GREY] * len(sample.ignored) + [colour_of(each) for each in sample.class_ids])
        picture = _boxed(sample, scale, np.vstack([sample.ignored, sample.boxes]), colours)
        draw_text(picture, sample.image.name, (0, 0), size=11)
        top, left = index // SCENES[0] * height, index % SCENES[0] * width
        sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return sheet


def _crops(dataset: Dataset, class_ids: list[int]) -> np.ndarray:
    """`[classes, side, CROPS * side, 3]`. Each image is read once."""
    samples = dataset.samples
    owners = np.repeat(np.arange(len(samples)), [len(sample.boxes) for sample in samples])
    boxes, ids = (
        np.vstack([each.boxes for each in samples]),
        np.concatenate([each.class_ids for each in samples]),
    )
    by_size = np.argsort(object_sizes(boxes), kind="stable")
    wanted = defaultdict(list)
    for row, class_id in enumerate(class_ids):
        members = by_size[ids[by_size] == class_id]
        for column, part in enumerate(np.array_split(members, min(CROPS, len(members)))):
            member = part[len(part) // 2]
            wanted[owners[member]].append((row, column, boxes[member]))
    strips = np.full((len(class_ids), CROP_SIDE, CROPS * CROP_SIDE, 3), PAPER, np.uint8)
    for owner, places in wanted.items():
        scale = min(1, max(CROP_SIDE / sizes(box).max() for _, _, box in places))
        pixels = read_image(samples[owner].image, scale)
        for row, column, box in places:
            left = column * CROP_SIDE
            strips[row, :, left : left + CROP_SIDE - 2] = _crop(pixels, box * scale, class_ids[row])[:, 1:-1]
    return strips


def _crop(pixels: np.ndarray, box: np.ndarray, class_id: int) -> np.ndarray:
    zoom = CROP_SIDE / max(1.5 * sizes(box).max(), 24)
    shift = CROP_SIDE / 2 - zoom * centres(box)
    x, y = shift + (zoom - 1) / 2  # OpenCV maps pixels' centres, not their corners
    crop = cv2.warpAffine(pixels, np.array([[zoom, 0, x], [0, zoom, y]]), (CROP_SIDE, CROP_SIDE))
    return _outlined(crop, (box * zoom + np.tile(shift, 2))[None], np.array([colour_of(class_id)]))


def _boxed(sample: Sample, scale: float, boxes: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return _outlined(read_image(sample.image, scale), boxes * scale, colours)


def _outlined(pixels: np.ndarray, boxes: np.ndarray, colours: np.ndarray) -> np.ndarray:
    plain = Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int), ("",))
    return draw(pixels, plain, [""] * len(boxes), colours, legend=False)
