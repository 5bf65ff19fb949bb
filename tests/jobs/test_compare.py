import csv

import numpy as np
import pytest
from PIL import Image
from support.blobs import GROUND, BlobRunner, scene

import skyspeck
from skyspeck.core.card import Card
from skyspeck.output.side_by_side import GAP

LARGE, SMALL = [100, 100, 140, 140], [300, 200, 310, 210]


class Reversed(BlobRunner):
    """Sees only large objects, and lists its classes the other way round."""

    def __init__(self):
        super().__init__(Card("coarse", ("blue", "green", "red")), sight=(20, np.inf))

    def __call__(self, images):
        boxes, scores = super().__call__(images)
        return boxes, scores[..., ::-1]


@pytest.fixture
def photos(tmp_path):
    for name, boxes in (("100MEDIA/a.png", [LARGE]), ("101MEDIA/a.png", [LARGE, SMALL]), ("empty.png", [])):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(scene(480, 320, boxes)).save(path)
    return tmp_path / "photos"


def compare(photos, **options):
    return skyspeck.compare(Reversed(), BlobRunner(), photos, out=photos.parent / "out", scale=1, **options)


def test_images_are_listed_by_how_much_the_models_differ(photos):
    folder = compare(photos).folder
    with (folder / "comparison.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["source", "first", "second", "only_first", "only_second"],
            [str(photos / "101MEDIA/a.png"), "1", "2", "0", "1"],
            [str(photos / "100MEDIA/a.png"), "1", "1", "0", "0"],
            [str(photos / "empty.png"), "0", "0", "0", "0"],
        ]
    assert len(list((folder / "compared").rglob("*.jpg"))) == 3


def test_a_class_has_one_colour_and_only_the_extra_object_is_ringed(photos):
    picture = np.asarray(Image.open(compare(photos).folder / "compared/101MEDIA/a.jpg"), int)[-320:]
    left, right = picture[:, :480], picture[:, 480 + GAP :]
    assert np.abs(left[99, 105:135].mean(0) - right[99, 105:135].mean(0)).max() < 25
    beside_small, beside_large = np.s_[200:210, 314:320], np.s_[115:125, 148:158]
    assert np.abs(right[beside_small] - GROUND).max() > 80
    assert max(np.abs(part - GROUND).max() for part in (left[beside_small], right[beside_large])) < 40


def test_results_are_not_overwritten_unasked(photos):
    compare(photos)
    with pytest.raises(skyspeck.SkyspeckError, match="--overwrite"):
        compare(photos)
    (photos / "empty.png").unlink()
    assert len(list(compare(photos, overwrite=True).folder.rglob("*.jpg"))) == 2


def test_a_broken_photo_is_named_and_the_rest_finish(photos, cli, monkeypatch):
    runners = {"coarse": Reversed(), "fine": BlobRunner()}
    monkeypatch.setattr("skyspeck.detection.detector.open_model", lambda name, *_: runners[name])
    (photos / "broken.jpg").write_bytes(b"no picture")
    status, stdout, stderr = cli("compare", "coarse", "fine", photos, "--scale", 1)
    assert status == 1 and "broken.jpg" in stderr
    assert stdout.splitlines() == [
        "coarse: 2 boxes, 0 where the other has none",
        "fine: 3 boxes, 1 where the other has none",
    ]
