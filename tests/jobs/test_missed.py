import json

import pytest
from PIL import Image
from support.blobs import BlobRunner, scene

import skyspeck
from skyspeck.core.card import Card, View

CARD = Card("blobs", ("car", "van", "kite"), View("frames", 128))


@pytest.fixture
def data(tmp_path):
    """Four stills, each with two small cars, a large one, and a van in an ignored region."""
    boxes = [(10, 10, 20, 20), (40, 60, 50, 70), (70, 30, 110, 60), (10, 80, 20, 90)]
    for folder in ("images", "annotations"):
        (tmp_path / "data" / folder).mkdir(parents=True)
    for name in "abcd":
        Image.fromarray(scene(128, 96, boxes, [0, 0, 0, 1])).save(tmp_path / f"data/images/{name}.png")
        rows = [f"{x1},{y1},{x2 - x1},{y2 - y1},1,4,0,0" for x1, y1, x2, y2 in boxes[:3]]
        (tmp_path / f"data/annotations/{name}.txt").write_text("\n".join([*rows, "0,75,30,21,0,0,0,0"]))
    return tmp_path / "data"


def test_targets_are_missed_by_a_slow_model_at_speed_and_by_a_blind_one_always(data):
    models = [BlobRunner(CARD), BlobRunner(CARD), BlobRunner(CARD, sight=(0, 15))]
    quick, slow, blind = skyspeck.missed(data, model=models, latency=[10, 600, 10]).models
    assert (quick.ms, quick.mf, quick.slow.targets, quick.slow.false_alarms) == (0, 0, 12, 0)
    assert quick.fast.looks == quick.fast.frames == 37  # 480 pixels at 19 m/s are 1.26 s
    # In 0.6 s the camera moves 60 pixels at 5 m/s, and 228, over two frames' worth, at 19.
    assert (slow.ms, slow.fast.looks) == (0, 3) and slow.mf >= 0.5
    assert blind.ms == blind.mf == pytest.approx(1 / 3)


def test_a_box_of_the_wrong_class_is_a_miss_and_a_false_alarm(data):
    muddled = BlobRunner(Card("blobs", ("van", "car", "kite"), CARD.view))
    (row,) = skyspeck.missed(data, model=muddled, latency=[10], images=1).models
    assert row.mf == 1 and row.fast.false_alarms > 0


def test_the_command_measures_latency_and_says_simulated(cli, data, monkeypatch):
    monkeypatch.setattr("skyspeck.detection.detector.open_model", lambda *_: BlobRunner(CARD))
    outcome = cli("missed", data, "--model", "one", "--model", "two", "--images", 1, "--json")
    report = json.loads(outcome.stdout)
    assert report["simulated"] and [row["model"] for row in report["models"]] == ["one", "two"]
    assert all(row["latency_ms"] > 0 and row["slow"]["targets"] == 3 for row in report["models"])
    table = cli("missed", data, "--images", 1, "--latency", 20, "--slowdown", 5).stdout
    assert "Simulated" in table and "100.0" in table


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"latency": [1, 2]}, "one --latency for each"),
        ({"ground_resolution": 0}, "metres a pixel"),
        ({"images": 0}, "above 0"),
        ({"model": BlobRunner()}, "none of the data's classes"),
    ],
)
def test_a_bad_call_names_its_cause(data, options, cause):
    with pytest.raises(skyspeck.SkyspeckError, match=cause):
        skyspeck.missed(data, **{"model": BlobRunner(CARD), **options})
