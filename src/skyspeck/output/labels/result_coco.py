"""Results as COCO JSON: the bare list that scorers take, or a whole index with scores."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.formats.coco import Document, Id, corner_boxes, identifier, parse_index
from skyspeck.datasets.formats.files import UnreadableFile, read_json
from skyspeck.datasets.formats.labels import NUMBER_LIMIT, Rows, quoted
from skyspeck.output.labels.result_texts import Named, assumed_numbers, by_image, refuse_faults


class Result(msgspec.Struct, gc=False):
    category_id: Id
    bbox: tuple[float, float, float, float]
    score: float
    image_id: Id | None = None
    file_name: str | None = None
    category_name: str | None = None


def coco(path: Path, dataset: Dataset) -> Named:
    """The ids of a bare list are the data's, unless its rows carry names."""
    results = read_json(path, list[Result] | Document, "results with image_id, category_id, bbox and score")
    if isinstance(results, Document):
        index = parse_index(path, results)
        refuse_faults(index.problems)
        return dict(index.images)
    image_of, class_of = _images(path, dataset), _classes(path, results, dataset)
    rows = Rows.of(
        corner_boxes([each.bbox for each in results]),
        [class_of[each.category_id] for each in results],
        [each.score for each in results],
    )
    if not (sound := np.isfinite(rows.boxes).all(axis=1) & (np.abs(rows.scores) < NUMBER_LIMIT)).all():
        first = results[row := int(sound.argmin())]
        cause = f"expected a box of four numbers and a score, not {quoted([*first.bbox, first.score])}"
        raise UnreadableFile(path, None, f"result {row + 1}: {cause}")
    return by_image(path, [each.file_name or image_of(each.image_id) for each in results], rows)


def _images(path: Path, dataset: Dataset) -> Callable[[Id | None], str]:
    """From an image_id to a name. Tools that have no index take the stem as the id."""
    stems = {
        each.image.stem.lstrip("0") or "0": each for each in dataset.samples if each.image.stem.isdecimal()
    }
    ids = {identifier(each.image_id): each for each in dataset.samples if each.image_id is not None} or stems

    @cache
    def image_of(image_id: Id | None) -> str:
        if image_id is None:
            raise UnreadableFile(path, None, "a result has neither an image_id nor a file_name")
        key = identifier(image_id)
        return ids[key].image.as_posix() if key in ids else key

    return image_of


def _classes(path: Path, results: list[Result], dataset: Dataset) -> dict[Id, str]:
    given = {each.category_id: each.category_name or "" for each in results}
    if all(given.values()):
        return given
    first = int("0" not in map(identifier, given))
    own = dict(dataset.class_numbers if dataset.format == "coco" else assumed_numbers(path, dataset, first))
    if unknown := [key for key in given if identifier(key) not in own]:
        raise UnreadableFile(
            path, None, f"category_id {quoted(unknown[0])} is not among {quoted(', '.join(own))}"
        )
    return {key: own[identifier(key)] for key in given}
