import json

import pytest
from PIL import Image
from support.blobs import BlobRunner, scene
from support.labelled import on_disk, put, voc_xml

import skyspeck

BOXES = [(20, 20, 50, 44), (100, 40, 124, 70)]


@pytest.fixture
def blobs(tmp_path):
    """Each image has a red and a green object; the last also has a blue label on nothing."""
    for name, extra in (("train/a", []), ("val/b", []), ("val/c", [("blue", (150, 10, 170, 30))])):
        file = put(
            tmp_path / f"data/{name}.xml", voc_xml([*zip(("Red", "green"), BOXES, strict=True), *extra])
        )
        Image.fromarray(scene(200, 100, BOXES, [0, 1])).save(file.with_suffix(".png"))
    return tmp_path / "data"


def evaluate(data, **options):
    return skyspeck.evaluate(data, **{"model": BlobRunner(), "scale": 1, "save": False, **options})


def test_a_model_is_scored_drawn_and_can_be_scored_again_from_its_table(blobs, tmp_path):
    out = tmp_path / "out"
    score = evaluate(blobs, out=out, save=True)
    assert (score.protocol, score.images, score.ap, score.recall) == ("voc", 2, pytest.approx(2 / 3), 0.8)
    assert json.loads((out / "scores.json").read_text()) == score.to_json()
    pictures = sorted(file.name for file in out.rglob("*g"))
    assert pictures == ["1-c.jpg", "confusion.png", "precision-recall.png", "recall-by-size.png"]
    assert skyspeck.evaluate(blobs, detections=out, save=False).per_class == score.per_class
    with pytest.raises(skyspeck.SkyspeckError, match="--overwrite"):
        evaluate(blobs, out=out, save=True)


def test_split_merge_and_classes(blobs):
    assert evaluate(blobs, split="train").ap == 1
    merged = evaluate(blobs, merge={"warm": ["red", "green"]}, classes="warm", protocol="coco")
    assert (list(merged.per_class), merged.objects, merged.ap) == (["warm"], 4, pytest.approx(1))


def test_a_broken_image_is_left_out_and_named(blobs, caplog):
    image = blobs / "val/c.png"
    image.write_bytes(image.read_bytes()[:-150])
    score = evaluate(blobs)
    assert (score.images, score.ap, [each.file for each in score.dataset.failures]) == (1, 1, [image])
    assert "c.png" in caplog.text


def test_a_model_that_knows_other_classes_is_refused(tmp_path):
    on_disk(tmp_path, "voc")
    with pytest.raises(skyspeck.SkyspeckError, match=r"bus, car.*red, green, blue.*--merge"):
        evaluate(tmp_path)


def test_the_command(cli, tmp_path):
    on_disk(tmp_path / "data", "voc", voc_xml([("$船^[b]$", (20, 10, 60, 30))]))
    put(tmp_path / "d.csv", "source,x1,y1,x2,y2,score,class\na.jpg,20,10,60,30,0.9,$船^[b]$")
    status, stdout, _ = cli("eval", "data", "--detections", "d.csv", "--json", "--no-save")
    figures = json.loads(stdout)
    assert status == 0 and [figures[key] for key in ("ap", "ap50", "ap75", "precision", "recall")] == [1] * 5
    assert not (tmp_path / "runs").exists()
    status, stdout, _ = cli("eval", "data", "--detections", "d.csv", "--protocol", "dota")
    assert status == 0 and "AP75 100.0  (dota protocol)" in stdout and "$船^[b]$" in stdout
    assert (tmp_path / "runs/eval/confusion.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--protocol", "kitti"], "no protocol"),
        (["--detections", "gone"], "does not exist"),
        (["--detections", "data", "--model", "aerial"], "not both"),
        (["--classes", "boat"], "no class 'boat'"),
        (["--split", "test"], "no split"),
    ],
)
def test_a_mistake_gets_one_line(cli, tmp_path, options, message):
    on_disk(tmp_path / "data", "voc")
    status, stdout, stderr = cli("eval", "data", *options)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1) and message in stderr
    assert not (tmp_path / "runs").exists()
