import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck import Detections
from skyspeck.output.table import open_table, plain_text, text_cell


def two_boxes(name="car"):
    return Detections(np.float32([[1, 2, 3.456, 4]] * 2), np.float32([0.9, 0.5]), np.zeros(2, int), (name,))


def test_columns(tmp_path):
    with open_table(path := tmp_path / "a.csv", ("track", "time", "lon", "lat")) as table:
        table.write(
            "a.mp4", 7, two_boxes(), time=1.5, track=np.array([3, 4]), lon=np.array([-91.123456789, np.nan])
        )
        table.write("b.mp4", 0, Detections.empty(("car",)), time=0)
    assert path.read_text().splitlines() == [
        "source,frame,x1,y1,x2,y2,score,class,track,time,lon,lat",
        "a.mp4,7,1.00,2.00,3.46,4.00,0.9000,car,3,1.5000,-91.12345679,",
        "a.mp4,7,1.00,2.00,3.46,4.00,0.5000,car,4,1.5000,,",
    ]


@pytest.mark.parametrize("text", ["=1+1", " @SUM(A1)", "-2", "'=x", 'a,"b"\nc;=1', "é 车", "'plain"])
def test_names_stay_text_and_come_back_whole(tmp_path, text):
    with open_table(path := tmp_path / "a.csv") as table:
        table.write(text, 0, two_boxes(text))
    with path.open(encoding="utf-8", newline="") as file:
        row = next(csv.DictReader(file))
    assert plain_text(row["source"]) == plain_text(row["class"]) == text
    assert row["class"].strip()[0] not in "=+-@"


@given(st.text("'\"=-; \t\na", max_size=7))
def test_plain_text_undoes_text_cell(text):
    assert plain_text(text_cell(text)) == text


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whichever_mark_a_spreadsheet_splits_on(tmp_path, separator):
    with open_table(path := tmp_path / "a.csv") as table:
        table.write("a.jpg", 0, two_boxes("a;=1+1;\t@SUM(A1)\t,-2\n+3"))
    with path.open(encoding="utf-8", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_an_interrupted_table_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_table(tmp_path / "a.csv") as table:
        table.write("a.jpg", 0, two_boxes())
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
