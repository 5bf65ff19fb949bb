import csv
import json
import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from support.blobs import BlobRunner, scene
from support.rasters import write_raster

import skyspeck
from skyspeck import SkyspeckError
from skyspeck.media.photo import read_photo

NAMES = [f"{card}MEDIA/DJI_000{number}.JPG" for card in (100, 101) for number in (1, 2, 3)]


@pytest.fixture
def photos(tmp_path):
    """A memory card whose photo number N holds N red objects."""
    for count, name in enumerate(NAMES, 1):
        (path := tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
        boxes = [(48 * each + 16, 32, 48 * each + 48, 64) for each in range(count)]
        Image.fromarray(scene(320, 192, boxes)).save(path, quality=95)
    return tmp_path / "card"


@pytest.fixture
def blob_cli(cli, monkeypatch):
    monkeypatch.setattr("skyspeck.detection.detector.open_model", lambda model, device: BlobRunner())
    return lambda *arguments: cli("detect", *arguments, "--scale", 1)


def detect(sources, out, model=None, **options):
    return skyspeck.detect(sources, model=model or BlobRunner(), out=out, scale=1, **options)


def rows_in(folder):
    with (folder / "detections.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def interrupted(photos, out, **options):
    def stop(task, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        detect(photos, out, progress=stop, **options)


def test_a_memory_card_in_every_format(blob_cli, photos, tmp_path):
    status, stdout, _ = blob_cli(photos, "--draw", "--format", "yolo", "--format", "coco,csv")
    out = tmp_path / "runs" / "detect"
    assert (status, stdout.split()) == (0, ["21", "red"])
    assert sorted(path.name for path in out.glob("[!.]*")) == ["coco", "detections.csv", "drawn", "yolo"]
    rows = rows_in(out)
    assert ",".join(rows[0]) == "source,frame,x1,y1,x2,y2,score,class"
    assert len(json.loads((out / "coco" / "results.json").read_text())) == 21
    for count, name in enumerate(NAMES, 1):
        assert sum(row["source"] == str(photos / name) for row in rows) == count
        assert len((out / "yolo" / "labels" / name).with_suffix(".txt").read_text().splitlines()) == count
        assert read_photo((out / "drawn" / name).with_suffix(".jpg")).shape == (192, 320, 3)


def test_our_own_drawings_are_not_taken_for_photos(photos):
    detect(photos, photos / "first", draw=True)
    assert detect(photos, photos / "second").images == 6


def test_broken_inputs_are_named_and_the_rest_finish(blob_cli, photos, tmp_path):
    (photos / "cut.jpg").write_bytes((photos / NAMES[5]).read_bytes()[:-400])
    for name in ("empty.jpg", "._DJI_1.JPG", "Thumbs.db"):
        (photos / name).touch()
    status, _, stderr = blob_cli(photos, "gone.jpg", "--out", "out")
    assert status == 1 and len(rows_in(tmp_path / "out")) == 21
    assert [line.split()[0].rpartition("/")[2] for line in stderr.splitlines()[:-1]] == [
        "gone.jpg",
        "cut.jpg",
        "empty.jpg",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone"], "gone does not exist"),
        (["bare"], "no images in bare"),
        (["empty.jpg"], "empty.jpg is not a readable image: it is empty"),
        (["flight.mp4"], "flight.mp4 cannot be opened as video"),
        (["flight.mp4", "--seconds", "0"], "above 0"),
        (["card", "--srt", "flight.srt"], "one video, but the sources hold 0"),
        (["card", "--format", "kml"], "no --format kml"),
        (["card", "--format", "visdrone"], "the model has none"),
        (["card", "--classes", "lorry"], "no class 'lorry'"),
        (["card", "--height", "-3"], "--height"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(blob_cli, photos, tmp_path, arguments, message):
    (tmp_path / "bare").mkdir()
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "flight.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    status, _, stderr = blob_cli(*arguments)
    assert status == 2 and message in stderr and stderr.count("\n") == 1
    assert not (tmp_path / "runs").exists()


def test_a_file_that_is_no_model(cli, photos):
    status, _, stderr = cli("detect", photos, "--model", photos / NAMES[0])
    assert status == 2 and "DJI_0001.JPG" in stderr and stderr.count("\n") == 1


def test_results_are_replaced_only_when_asked(photos, tmp_path):
    detect(photos, out := tmp_path / "out", draw=True)
    with pytest.raises(SkyspeckError, match="--overwrite"):
        detect(photos / NAMES[0], out)
    assert len(rows_in(out)) == 21
    detect(photos / NAMES[0], out, draw=True, overwrite=True)
    assert len(rows_in(out)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot lock a folder")
def test_a_second_job_is_kept_out_of_a_folder_in_use(photos, tmp_path):
    def intrude(task, done, total):
        with pytest.raises(SkyspeckError, match="another job is writing"):
            detect(photos / NAMES[0], out, overwrite=True)

    detect(photos, out := tmp_path / "out", progress=intrude)
    assert len(rows_in(out)) == 21


def test_a_raster_lands_on_the_map(tmp_path):
    write_raster(tmp_path / "site.tif", scene(400, 300, [(90, 190, 110, 210)]))
    Image.fromarray(scene(64, 64, [(8, 8, 40, 40)])).save(tmp_path / "plain.png")
    detect(tmp_path, out := tmp_path / "out", format=["geojson", "gpkg"], draw=True)
    plain, placed = rows_in(out)
    assert (plain["lon"], plain["lat"], plain["error_m"], placed["error_m"]) == ("", "", "", "0.05")
    expected = [15.0000636, 45.1533872]  # 500,005 east and 4,999,990 north
    np.testing.assert_allclose([float(placed["lon"]), float(placed["lat"])], expected, atol=2e-7, rtol=0)
    (feature,) = json.loads((out / "detections.geojson").read_text())["features"]
    np.testing.assert_allclose(feature["geometry"]["coordinates"], expected, atol=2e-7, rtol=0)
    with closing(sqlite3.connect(out / "detections.gpkg")) as package:
        assert package.execute("SELECT class, x1 FROM detections").fetchall() == [("red", 90)]


def test_a_terrain_model_among_the_photos_is_not_searched(photos, tmp_path):
    terrain = write_raster(photos / "dsm.tif", np.zeros((32, 32, 1), np.float32))
    assert detect(photos, tmp_path / "out", terrain=terrain).images == len(NAMES)
    with pytest.raises(SkyspeckError, match="nothing but the terrain model"):
        detect(terrain, tmp_path / "alone", terrain=terrain)


def test_a_dji_photo_gives_ground_positions(real_data, tmp_path):
    class Middle(BlobRunner):
        def _blobs(self, image):
            yield (240, 130, 260, 150), 0

    photo = real_data / "dji-photos" / "DJI_0025.JPG"
    skyspeck.detect(photo, model=Middle(), out=tmp_path, scale=0.125)
    (row,) = rows_in(tmp_path)
    assert float(row["lon"]) == pytest.approx(-91.994, abs=0.002) and 0 < float(row["error_m"]) < 10


def test_a_map_format_says_why_it_is_empty(blob_cli, photos):
    status, _, stderr = blob_cli(photos, "--format", "geojson")
    assert status == 0 and "without a ground position in 6 of 6 images" in stderr


@pytest.mark.parametrize(
    ("harm", "redone"), [(b"", 2), (b'["half a line', 2), (None, 3)], ids=["clean", "torn", "cut"]
)
def test_an_interrupted_job_goes_on_without_redoing_or_doubling(photos, tmp_path, harm, redone):
    detect(photos, tmp_path / "whole", draw=True)
    interrupted(photos, out := tmp_path / "out", draw=True)
    assert not (out / "detections.csv").exists()
    journal = (out / ".unfinished").read_bytes()
    (out / ".unfinished").write_bytes(journal[:-5] if harm is None else journal + harm)
    result = detect(photos, out, runner := BlobRunner(), draw=True)
    assert len(runner.shapes) == redone and result.images == len(list(out.rglob("*.jpg"))) == 6
    assert rows_in(out) == rows_in(tmp_path / "whole")
    assert not (out / ".unfinished").exists()


def test_a_photo_that_changed_meanwhile_is_read_again(photos, tmp_path):
    interrupted(photos, tmp_path / "out")
    shutil.copy(photos / NAMES[5], photos / NAMES[0])
    assert detect(photos, tmp_path / "out").counts == {"red": 26}


def test_other_options_do_not_mix_with_an_unfinished_job(photos, tmp_path):
    interrupted(photos, out := tmp_path / "out")
    with pytest.raises(SkyspeckError, match="unfinished job with other options"):
        detect(photos, out, conf=0.95)
    assert detect(photos, out, conf=0.95, overwrite=True).counts == {}
