import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.labelled import dataset_of, found, on_disk, put, sample_of

from skyspeck import SkyspeckError
from skyspeck.datasets.load import load_dataset
from skyspeck.output.labels.reading import read_results
from skyspeck.output.results import RESULT_FORMATS, result_writer

CAR, BUS = [20, 10, 60, 30], [100, 50, 180, 90]
FOUND = found([BUS, CAR], [0.5, 0.75], [1, 0])
ROWS = [("bus", BUS, 0.5), ("car", CAR, 0.75)]
HEADER = "source,frame,x1,y1,x2,y2,score,class\n"


def images(*names):
    samples = (sample_of([], name=f"/data/{name}", size=(200, 100)) for name in names)
    return replace(dataset_of(*samples), format="voc")


def rows_of(path, dataset):
    return [
        sorted(zip(each.labels.tolist(), each.boxes.round(3).tolist(), each.scores.tolist(), strict=True))
        for each in read_results(path, dataset).detections
    ]


def written(out, format, names, detections=FOUND):
    with result_writer(format, out, detections.classes, names) as write:
        for index, name in enumerate(names):
            write(name, 200, 100, detections[index:])
    return out / format


@pytest.mark.parametrize("format", RESULT_FORMATS)
@pytest.mark.parametrize("names", [["a.jpg", "x/é 船.1.png", "c.jpg"], ["100/D.JPG", "101/D.JPG", "7.jpg"]])
def test_results_read_back(tmp_path, format, names):
    assert rows_of(written(tmp_path, format, names), images(*names)) == [ROWS, ROWS[1:], []]


def test_the_files_are_as_their_tools_expect(tmp_path):
    visdrone, yolo, coco = (
        written(tmp_path, format, ["x/0042.jpg"]) for format in ("visdrone", "yolo", "coco")
    )
    assert (visdrone / "0042.txt").read_text().split() == [
        "20.00,10.00,40.00,20.00,0.750000,4,-1,-1",
        "100.00,50.00,80.00,40.00,0.500000,9,-1,-1",
    ]
    assert list(map(float, (yolo / "labels/0042.txt").read_text().split())) == [
        1,
        0.7,
        0.7,
        0.4,
        0.4,
        0,
        *[0.2] * 4,
    ]
    assert rows_of(coco / "instances.json", images("x/0042.jpg")) == [ROWS]
    index = pytest.importorskip("pycocotools.coco").COCO(coco / "instances.json")
    first = index.loadRes(str(coco / "results.json")).anns[1]
    assert (first["image_id"], index.cats[first["category_id"]]["name"], first["bbox"]) == (
        42,
        "bus",
        [100, 50, 80, 40],
    )


def test_a_failure_leaves_the_earlier_results_and_nothing_else(tmp_path):
    before = sorted(written(tmp_path, "yolo", ["a.jpg"]).parent.rglob("*"))
    with pytest.raises(OSError, match="full"), result_writer("yolo", tmp_path, FOUND.classes) as write:
        write("b.jpg", 200, 100, FOUND)
        raise OSError("disk full")
    assert sorted(tmp_path.rglob("*")) == before


def test_visdrone_holds_only_its_own_classes(tmp_path):
    folder = written(tmp_path, "visdrone", ["a.jpg"], found([CAR, BUS], [0.75, 0.5], [0, 1], ("Car", "boat")))
    assert rows_of(folder, images("a.jpg")) == [ROWS[1:]]
    with pytest.raises(SkyspeckError, match="none of the visdrone"):
        written(tmp_path, "visdrone", ["a.jpg"], found([], classes=("boat",)))


def bare_list(image, car, bus):
    rows = ((car, [20, 10, 40, 20], 0.75), (bus, [100, 50, 80, 40], 0.5))
    return json.dumps(
        [{"image_id": image, "category_id": each, "bbox": box, "score": score} for each, box, score in rows]
    )


OTHERS = {
    "the data's own ids": ("coco", {"r.json": bare_list(0, 5, 90)}),
    "ids from 1": ("yolo", {"r.json": bare_list("a", 1, 2)}),
    "ids from 0": ("yolo", {"r.json": bare_list("a", 0, 1)}),
    "yolo": ("yolo", {"labels/a.txt": "0 0.2 0.2 0.2 0.2 0.75\n1 0.7 0.7 0.4 0.4 0.5"}),
    "dota": (
        "dota",
        {"Task2_car.txt": "a 0.75 20 10 60 30", "Task1_bus.txt": "a 0.5 100 50 180 50 180 90 100 90"},
    ),
    "voc": (
        "voc",
        {"comp4_det_test_car.txt": "a 0.75 20 10 60 30", "comp4_det_test_bus.txt": "a 0.5 100 50 180 90"},
    ),
    "our table": (
        "voc",
        {"detections.csv": f"{HEADER}C:\\a.jpg,0,20,10,60,30,0.75,car\nC:\\a.jpg,0,100,50,180,90,0.5,bus\n"},
    ),
    "from a spreadsheet": (
        "voc",
        {
            "x.csv": "\ufeffsep=;\r\nFlight of 3 May, north\r\nClass;Source;X1;Y1;X2;Y2;Score\r\n"
            "car;a.jpg;20;10;60;30;0,75\r\n;;;;;;\r\nbus;a.jpg;100;50;180;90;0,5"
        },
    ),
}


@pytest.mark.parametrize("case", OTHERS)
def test_other_tools_results(tmp_path, case):
    format, files = OTHERS[case]
    on_disk(tmp_path / "data", format)
    for name, text in files.items():
        put(tmp_path / "results" / name, text)
    assert rows_of(tmp_path / "results", load_dataset(tmp_path / "data")) == [ROWS]


def test_results_for_another_split_are_not_taken_for_this_one(tmp_path):
    rows = "".join(f"{name},0,20,10,60,30,0.75,car\n" for name in ("train/1.jpg", "train/2.jpg", "val/2.jpg"))
    assert rows_of(put(tmp_path / "d.csv", HEADER + rows), images("val/1.jpg", "val/2.jpg")) == [[], ROWS[1:]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.csv", HEADER + "a.jpg,0,1,1,9,9,high,car", "d.csv:2: .*'high'"),
        ("d.csv", "source,x1\n", "d.csv:1: .*lacks class, y1"),
        ("d.csv", HEADER + "z.jpg,0,1,1,9,9,1,car", "other images"),
        ("d.csv", HEADER + "may/a.jpg,0,1,1,9,9,1,car\njune/a.jpg,0,1,1,9,9,1,car", "both"),
        ("r.json", bare_list("a", 1, 7), "category_id 7 is not among"),
        ("r.json", bare_list("a", 1, 2).replace("80, ", ""), r"length 4.*\[1\].bbox"),
        ("r.json", bare_list("a", 1, 2).replace("80, ", "1e99, "), "result 2: .*four numbers"),
        ("r.json", '[{"image_id": "a"}]', "bbox and score"),
        ("a.txt", "1,1,9,9,0.5,4,-1,-1\n1,1,9", "a.txt:2: "),
        ("a.png", "", "no result files"),
    ],
)
def test_bad_results_are_refused(tmp_path, name, text, message):
    with pytest.raises(SkyspeckError, match=message):
        read_results(put(tmp_path / name, text), images("a.jpg"))


@pytest.mark.parametrize("case", ["ids from 1", "our table", "dota"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(start=st.integers(0, 120), length=st.integers(0, 6), splice=st.text('",;\n\0[]{}-.e9 nul', max_size=4))
def test_damaged_results_give_finite_rows_or_a_clear_error(tmp_path, case, start, length, splice):
    name, text = next(iter(OTHERS[case][1].items()))
    file = put(tmp_path / name, text[:start] + splice + text[start + length :])
    try:
        (detections,), _ = read_results(file, images("a.jpg"))
    except SkyspeckError as error:
        assert "\n" not in str(error)
    else:
        assert (abs(detections.boxes) < 1e10).all() and (abs(detections.scores) < 1e10).all()
