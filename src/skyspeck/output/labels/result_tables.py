"""Results in one file for all images: our CSV and COCO JSON."""

import contextlib
import csv
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.formats.coco import identifier, parse_index
from skyspeck.datasets.formats.labels import (
    INDEX_FILE_LIMIT,
    NUMBER_LIMIT,
    UnreadableFile,
    numbers,
    quoted,
    read_json,
    read_text,
)
from skyspeck.output.labels.result_texts import Named, Rows, assumed_numbers
from skyspeck.output.table import plain_text

CSV_COLUMNS = ("source", "class", "x1", "y1", "x2", "y2", "score")


def table(path: Path) -> Named:
    """Our own detections.csv, also after a spreadsheet has saved it with semicolons or tabs."""
    text = read_text(path, INDEX_FILE_LIMIT)
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = (row for row in reader if "".join(row).strip())
    lines, cells = [], []
    try:
        header = [cell.strip().lower() for cell in next(rows, [])]
        if missing := [column for column in CSV_COLUMNS if column not in header]:
            raise ValueError(f"the header lacks {', '.join(missing)}")
        columns = [header.index(column) for column in CSV_COLUMNS]
        pick, needed = itemgetter(*columns), max(columns) + 1
        for row in rows:
            if len(row) < needed or any(row[len(header) :]):
                raise ValueError(f"{len(row)} cells do not fit the header's {len(header)}")
            lines.append(reader.line_num)
            cells.append(pick(row))
    except (ValueError, csv.Error) as error:
        raise UnreadableFile(path, reader.line_num, str(error)) from error
    texts = [row[2:] for row in cells]
    if separator != ",":  # such spreadsheets write decimal commas
        texts = [[text.replace(",", ".") for text in row] for row in texts]
    values = _number_table(texts, 5, lambda row, cause: UnreadableFile(path, lines[row], cause))
    plain = cache(lambda cell: plain_text(cell.strip()))
    sources, names = ([plain(row[column]) for row in cells] for column in (0, 1))
    if empty := [column.index("") for column in (sources, names) if "" in column]:
        raise UnreadableFile(path, lines[empty[0]], "the source or the class is empty")
    return _by_image(sources, Rows(values[:, :4], values[:, 4], names))


def coco(path: Path, dataset: Dataset) -> Named:
    """A whole index with scores, or the bare list, whose ids are the data's unless its rows carry names."""
    rows = read_json(path)
    if isinstance(rows, dict):
        return {name: Rows.of(labels) for name, labels in parse_index(path, rows).images}
    try:
        fields = [(*row["bbox"], row["score"]) for row in rows]
        image_of, class_of = _coco_images(dataset), _coco_classes(path, rows, dataset)
        images = [image_of(row["image_id"], row.get("file_name")) for row in rows]
        names = [class_of[row["category_id"]] for row in rows]
    except (KeyError, TypeError) as error:
        shape = "expected a list of objects, each with image_id, category_id, bbox and score"
        raise UnreadableFile(path, None, shape) from error
    values = _number_table(
        fields, 5, lambda row, cause: UnreadableFile(path, None, f"result {row + 1}: {cause}")
    )
    values[:, 2:4] += values[:, :2]
    return _by_image(images, Rows(values[:, :4], values[:, 4], names))


def _coco_images(dataset: Dataset) -> Callable[[Any, Any], str]:
    """From a row's image_id and file_name to a name. Tools that have no index take the stem as the id."""
    stems = {
        each.image.stem.lstrip("0") or "0": each for each in dataset.samples if each.image.stem.isdecimal()
    }
    ids = {identifier(each.image_id): each for each in dataset.samples if each.image_id is not None} or stems
    known = {key: sample.image.as_posix() for key, sample in ids.items()}
    return cache(lambda key, file_name: str(file_name or known.get(identifier(key), identifier(key))))


def _coco_classes(path: Path, rows: list[dict[str, Any]], dataset: Dataset) -> dict[Any, str]:
    given: dict[Any, Any] = {row["category_id"]: row.get("category_name") for row in rows}
    if all(isinstance(name, str) for name in given.values()):
        return given
    first = int("0" not in map(identifier, given))
    own = dict(dataset.class_numbers if dataset.format == "coco" else assumed_numbers(path, dataset, first))
    if unknown := [key for key in given if identifier(key) not in own]:
        raise UnreadableFile(
            path, None, f"category_id {quoted(unknown[0])} is not among {quoted(', '.join(own))}"
        )
    return {key: own[identifier(key)] for key in given}


def _number_table(
    rows: Sequence[Sequence[Any]], width: int, fault: Callable[[int, str], Exception]
) -> np.ndarray:
    """All rows at once; only if that fails are they gone through, to name the first that is wrong."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        values = np.array(rows, float).reshape(len(rows), width)
        if (np.abs(values) < NUMBER_LIMIT).all():
            return values
    for index, row in enumerate(rows):
        try:
            if len(numbers(row)) != width:
                raise ValueError(f"expected a box of four numbers and a score, not {quoted(row)}")
        except ValueError as error:
            raise fault(index, str(error)) from error
    return np.array(list(map(numbers, rows)))


def _by_image(images: Sequence[str], rows: Rows) -> Named:
    members = defaultdict(list)
    for index, image in enumerate(images):
        members[image].append(index)
    return {
        image: Rows(rows.boxes[own], rows.scores[own], [rows.names[index] for index in own])
        for image, own in members.items()
    }
