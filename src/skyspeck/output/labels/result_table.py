"""Results as our own detections.csv, also after a spreadsheet has saved it with semicolons or tabs."""

import csv
import io
from array import array
from functools import cache
from operator import itemgetter
from pathlib import Path

import numpy as np

from skyspeck.datasets.formats.files import INDEX_FILE_LIMIT, UnreadableFile, read_text
from skyspeck.datasets.formats.labels import Rows, numbers
from skyspeck.output.labels.result_texts import Named, by_image
from skyspeck.output.table import plain_text

COLUMNS = ("source", "class", "x1", "y1", "x2", "y2", "score")


def table(path: Path) -> Named:
    text = read_text(path, INDEX_FILE_LIMIT)
    # A title, or Excel's "sep=;", may stand above the header.
    top = text[:4096].lower().splitlines()
    above = next((number for number, line in enumerate(top) if "x1" in line), 0)
    separator = max(",;\t", key="".join(top[above : above + 1]).count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = (row for row in reader if reader.line_num > above and "".join(row).strip())
    sources, names, values = [], [], array("d")
    try:
        header = [cell.strip().lower() for cell in next(rows, [])]
        if missing := [column for column in COLUMNS if column not in header]:
            raise ValueError(f"the header lacks {', '.join(missing)}")
        columns = [header.index(column) for column in COLUMNS]
        pick, needed, name_in = itemgetter(*columns), max(columns) + 1, cache(_name)
        for row in rows:
            if len(row) < needed or any(row[len(header) :]):
                raise ValueError(f"{len(row)} cells do not fit the header's {len(header)}")
            source, name, *cells = pick(row)
            sources.append(name_in(source))
            names.append(name_in(name))
            # Spreadsheets that do not part cells by commas write decimal commas.
            values.extend(numbers(cells if separator == "," else [cell.replace(",", ".") for cell in cells]))
    except (ValueError, csv.Error) as error:
        raise UnreadableFile(path, reader.line_num, str(error)) from error
    grid = np.array(values).reshape(-1, 5)
    return by_image(path, sources, Rows.of(grid[:, :4], names, grid[:, 4]))


def _name(cell: str) -> str:
    if not cell.strip():
        raise ValueError("the source or the class is empty")
    return plain_text(cell.strip())
