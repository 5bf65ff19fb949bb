"""A parser for each format of result files."""

import csv
import io
import logging
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset
from skyspeck.datasets.formats.coco import coco_label, identifier, parse_index
from skyspeck.datasets.formats.labels import (
    INDEX_FILE_LIMIT,
    Label,
    Labels,
    UnreadableFile,
    bounds,
    numbers,
    quoted,
    read_json,
    read_lines,
    read_text,
)
from skyspeck.datasets.formats.visdrone import read_visdrone
from skyspeck.datasets.formats.yolo import Description, find_description, read_yolo
from skyspeck.output.table import plain_text

log = logging.getLogger(__name__)

Named = dict[str, Labels]  # rows by the name that the results give their image

CSV_COLUMNS = ("source", "x1", "y1", "x2", "y2", "score", "class")
CLASS_FILE = re.compile(r"(?:task[12]|comp\d_det_[a-z]+)_(.+)", re.IGNORECASE)  # DOTA's and VOC's submissions


def per_image(path: Path, formats: dict[str | None, list[Path]], dataset: Dataset) -> Named:
    """VisDrone or YOLO. YOLO's numbers follow the class list beside the files, or else the data's order."""
    folder = path if path.is_dir() else path.parent
    read: Callable[[Path], Labels] = read_visdrone
    if "visdrone" not in formats:
        description = find_description([folder, folder.absolute().parent])
        if not description.names:
            own = dataset.class_numbers if dataset.format == "yolo" else _assumed(path, dataset, first=0)
            description = Description("the data's classes", {float(number): name for number, name in own})
        read = partial(read_yolo, description=description)
    stems = {sample.image.stem for sample in dataset.samples}
    files = formats.get("visdrone") or formats.get("yolo", [])
    files = files + [file for file in formats.get(None, []) if file.stem in stems]
    if not files:
        raise SkyspeckError(f"no file in {path} is a result for these images")
    return {file.relative_to(folder).with_suffix("").as_posix(): read(file) for file in files}


def per_class(files: list[Path]) -> Named:
    """Rows of `image score` and then a box or four corners, in one file for each class."""
    named: Named = {}
    for file in files:
        parse = partial(_class_file_label, name=CLASS_FILE.sub(r"\1", file.stem))
        for number, line in read_lines(file, limit=INDEX_FILE_LIMIT):
            fields = line.split()
            labels = named.get(fields[0]) or named.setdefault(fields[0], Labels(file))
            labels.file = file
            labels.extend([(number, fields)], parse)
    return named


def _class_file_label(fields: list[str], name: str) -> Label:
    if len(fields) not in (6, 10):
        raise ValueError(f"expected image score xmin ymin xmax ymax, not {quoted(' '.join(fields))}")
    score, *points = numbers(fields[1:])
    return Label(bounds(points), name, score=score)


def table(path: Path) -> Named:
    """Our own detections.csv, also after a spreadsheet has saved it with semicolons or tabs."""
    text = read_text(path, INDEX_FILE_LIMIT)
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = (row for row in reader if any(row))
    named: Named = {}
    try:
        header = [cell.strip().lower() for cell in next((row for row in rows if "".join(row).strip()), [])]
        if missing := [column for column in CSV_COLUMNS if column not in header]:
            raise ValueError(f"the header lacks {', '.join(missing)}")
        pick = itemgetter(*map(header.index, CSV_COLUMNS))
        for row in rows:
            if len(row) != len(header) and not "".join(row).strip():
                continue
            if len(row) < len(CSV_COLUMNS) or any(row[len(header) :]):
                raise ValueError(f"{len(row)} cells do not fit the header's {len(header)}")
            source, *values, name = pick(row + [""] * (len(header) - len(row)))
            if separator != ",":  # such spreadsheets write decimal commas
                values = [value.replace(",", ".") for value in values]
            *box, score = numbers(values)
            source, name = plain_text(source.strip()), plain_text(name.strip())
            if not (source and name):
                raise ValueError("the source or the class is empty")
            labels = named.get(source) or named.setdefault(source, Labels(path))
            labels.rows.append(Label(box, name, False, False, score))
    except (ValueError, csv.Error) as error:
        raise UnreadableFile(path, reader.line_num, str(error)) from error
    return named


def coco(path: Path, dataset: Dataset) -> Named:
    """A whole index with scores, or the bare list, whose ids are the data's unless its rows carry names."""
    rows = read_json(path)
    if isinstance(rows, dict):
        return dict(parse_index(path, rows).images)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise UnreadableFile(
            path, None, "expected a list of objects with image_id, category_id, bbox and score"
        )
    categories = {identifier(row.get("category_id")): row.get("category_name") for row in rows}
    if not all(isinstance(name, str) for name in categories.values()):
        own = (
            dataset.class_numbers
            if dataset.format == "coco"
            else _assumed(path, dataset, "0" not in categories)
        )
        categories = dict(own)
    # Tools that have no index use an image's stem as its id, as a number if it is one.
    stems = {
        each.image.stem.lstrip("0") or "0": each for each in dataset.samples if each.image.stem.isdecimal()
    }
    ids = {identifier(each.image_id): each for each in dataset.samples if each.image_id is not None} or stems
    known = {key: sample.image.as_posix() for key, sample in ids.items()}
    grouped: dict[str, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    for number, row in enumerate(rows, start=1):
        key = identifier(row.get("image_id"))
        grouped[str(row.get("file_name") or known.get(key, key))].append((f"result {number}", row))
    parse = partial(coco_label, categories=categories)
    return {name: Labels(path).extend(each, parse) for name, each in grouped.items()}


def _assumed(path: Path, dataset: Dataset, first: int) -> list[tuple[str, str]]:
    """Numbers for the data's classes in their order, for results that name none."""
    numbered = [(str(number), name) for number, name in enumerate(dataset.classes, start=first)]
    log.warning("%s names no classes; taking %s", path, ", ".join(map(" as ".join, numbered)))
    return numbered
