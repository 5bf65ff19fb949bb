import json
from pathlib import Path

from PIL import Image
from support.labelled import YOLO, on_disk, photo, put


def test_every_problem_is_listed_with_its_place(cli, tmp_path):
    data = tmp_path / "data"
    put(data / "classes.txt", "car\nbus\nboat")
    put(data / "train/a.txt", YOLO + "0 0.5 0.5 0 0.1\n0 0.5 oops 0.1 0.1\n7 0.5 0.5 0.1 0.1")
    with Image.open(photo(data / "train/a.png")) as image:
        put(data / "val/copy.txt", "2 0.5 0.5 0.02 0.04")
        image.save(data / "val/copy.bmp")
    put(data / "train/cut.jpg", photo(data / "train/cut.jpg").read_bytes()[:-600])
    put(data / "train/empty.jpg", "")
    put(data / "val/gone.txt", YOLO)

    status, stdout, _ = cli("check", data, "--json")
    report = json.loads(stdout)
    assert status == 1
    assert [report[key] for key in ("format", "images", "objects", "ignored")] == ["yolo", 2, 3, 0]
    assert (report["classes"], report["sizes"]["<8"]) == ({"car": 1, "bus": 1, "boat": 1}, 1)
    assert {(each["kind"], Path(each["file"]).name, each["line"]) for each in report["problems"]} == {
        ("box without area", "a.txt", 3),
        ("unreadable label", "a.txt", 4),
        ("unreadable label", "a.txt", 5),
        ("broken image", "cut.jpg", None),
        ("broken image", "empty.jpg", None),
        ("missing image", "gone.txt", None),
        ("same image in two splits", "copy.bmp", None),
        ("class not in training", "copy.bmp", None),
    }
    assert "a.txt:4: unreadable label: 'oops'" in cli("check", data, "--no-save").stdout


def test_clean_data_gets_its_scale_and_a_contact_sheet(cli, tmp_path):
    on_disk(tmp_path / "data", "visdrone")
    status, stdout, _ = cli("check", "data")
    assert status == 0 and "scale 1," in stdout and "no problems" in stdout
    with Image.open(tmp_path / "runs/check/contact-sheet.jpg") as sheet:
        assert sheet.width == 1920


def test_images_without_any_object(cli, tmp_path):
    on_disk(tmp_path / "data", "yolo", "")
    status, stdout, _ = cli("check", "data", "--json")
    assert (status, json.loads(stdout)["empty_images"]) == (0, 1)


def test_nothing_is_written_into_the_data_when_run_from_inside_it(cli, tmp_path):
    on_disk(tmp_path, "voc")
    status, _, stderr = cli("check", ".")
    assert status == 0 and "--out" in stderr and not (tmp_path / "runs").exists()
