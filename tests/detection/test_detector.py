import itertools
import threading

import numpy as np
import pytest
from PIL import Image
from support.blobs import CLASSES, BlobRunner, assert_boxes, scene

from skyspeck import Detector, SkyspeckError
from skyspeck.core.card import Card

BOXES = [(40, 48, 72, 72), (200, 96, 232, 128)]
SCENE = scene(320, 200, BOXES, [0, 2])


class Canned:
    """The same cells for any image."""

    def __init__(self, boxes, scores):
        self.card = Card("canned", CLASSES, threshold=0.3)
        self.outputs = np.float32(boxes)[None], np.float32(scores)[None]

    def __call__(self, images):
        return self.outputs


def grid(count, side=40):
    corners = np.column_stack(np.divmod(np.arange(count), side)) * 24 + 2
    return np.hstack([corners, corners + 16])


def test_a_path_a_pil_image_and_an_array_give_the_same(tmp_path):
    Image.fromarray(SCENE).save(path := tmp_path / "é 空 拍.png")
    detector = Detector(BlobRunner(), scale=1)
    bgr = SCENE[..., ::-1].copy()
    for image in (path, str(path), Image.open(path), Image.fromarray(SCENE), SCENE, bgr[..., ::-1]):
        found = detector(image)
        assert_boxes(found, BOXES)
        assert found.labels.tolist() == ["red", "blue"]


@pytest.mark.parametrize("scale", [0.5, "0.75", 2, "auto"])
def test_boxes_are_in_pixels_of_the_source(scale):
    assert_boxes(Detector(BlobRunner(), scale=scale)(SCENE), BOXES, 1)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 2)])
def test_slivers(shape):
    assert len(Detector(BlobRunner())(scene(*shape))) == 0


@pytest.mark.parametrize("window", [None, (256, 256)])
def test_sixteen_hundred_objects_are_all_found(window):
    assert_boxes(Detector(BlobRunner(size=window), scale=1)(scene(960, 960, grid(1600))), grid(1600))


def test_the_weak_class_is_not_crowded_out_by_the_strong():
    scores = [[0.95, 0, 0]] * 400 + [[0, 0.42, 0]] * 5
    found = Detector(Canned(grid(405), scores), scale=1, classes="Green")(scene(960, 960))
    assert found.labels.tolist() == ["green"] * 5


def test_asking_for_a_class_does_not_promote_its_runners_up():
    runner = Canned([BOXES[0]], [[0.8, 0.6, 0]])
    assert len(Detector(runner, scale=1, classes=["green"])(SCENE)) == 0
    assert Detector(runner, scale=1, conf=0.01)(SCENE).labels.tolist() == ["red", "green"]
    assert Detector(runner, scale=1, conf=0.01, runners_up=False)(SCENE).labels.tolist() == ["red"]


@pytest.mark.parametrize("window", [None, (256, 256)])
@pytest.mark.parametrize("scale", [1, "auto"])
def test_rows_above_the_threshold_do_not_depend_on_conf(window, scale):
    rng = np.random.default_rng(0)
    corners = rng.uniform(-20, 250, (900, 2))
    runner = Canned(np.hstack([corners, corners + rng.uniform(20, 140, (900, 2))]), rng.random((900, 3)) ** 9)
    runner.size = window
    results = {
        conf: Detector(runner, conf=conf, scale=scale)(scene(600, 400)) for conf in (0, 0.01, 0.2, 0.3, 0.6)
    }
    for low, high in itertools.combinations(results, 2):
        if high >= runner.card.threshold:
            expected, found = results[high], results[low][results[low].scores >= high]
            assert len(found) and found.boxes.tolist() == expected.boxes.tolist()
            assert found.scores.tolist() == expected.scores.tolist()


def test_boxes_in_the_padding_or_not_finite_are_dropped():
    boxes = [[300, 180, 340, 220], [10, 205, 30, 222], [np.nan, 0, 9, 9]]
    assert_boxes(Detector(Canned(boxes, [[0.9, 0, 0]] * 3), scale=1)(SCENE), [(300, 180, 320, 200)])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"scale": "big"}, "--scale"),
        ({"scale": 0}, "--scale"),
        ({"scale": "nan"}, "--scale"),
        ({"conf": 25}, "--conf"),
        ({"classes": "red,lorry"}, "no class 'lorry': it knows red, green, blue"),
        ({"classes": ""}, "no class"),
    ],
)
def test_bad_options(option, message):
    with pytest.raises(SkyspeckError, match=message):
        Detector(BlobRunner(), **option)


def test_a_stream_keeps_its_order_and_outlives_failures(tmp_path):
    sources = [SCENE, tmp_path / "gone.jpg", scene(64, 32)]
    outcomes = list(Detector(BlobRunner(), scale=1).stream(sources))
    assert [(len(each.found), each.width, each.error is None) for each in outcomes] == [
        (2, 320, True),
        (0, 0, False),
        (0, 64, True),
    ]
    assert "gone.jpg" in outcomes[1].error and outcomes[1].source is sources[1]


def test_a_folder_is_a_stream(tmp_path):
    Image.fromarray(SCENE).save(tmp_path / "a.png")
    detector = Detector(BlobRunner(), scale=1)
    assert [(each.source.name, len(each.found)) for each in detector.stream(tmp_path)] == [("a.png", 2)]
    with pytest.raises(SkyspeckError, match="is a folder"):
        detector(tmp_path)


def test_a_stream_reads_only_a_little_ahead():
    taken = itertools.count()
    outcomes = Detector(BlobRunner(), scale=1).stream(SCENE for _ in taken)
    next(outcomes)
    outcomes.close()
    assert next(taken) <= 32
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("skyspeck-detect")]


def test_a_gpu_is_given_several_images_at_once_and_each_gets_its_own_answer(monkeypatch):
    together = threading.Barrier(3, timeout=10)

    class Wide(BlobRunner):
        calls_at_once = 3

        def __call__(self, images):
            together.wait()
            return super().__call__(images)

    monkeypatch.setattr("skyspeck.detection.detector.usable_cores", lambda: 16)
    boxes = [(10 * shift, 10, 10 * shift + 20, 30) for shift in range(6)]
    outcomes = Detector(Wide(), scale=1).stream(scene(96, 64, [box]) for box in boxes)
    for outcome, box in zip(outcomes, boxes, strict=True):
        assert_boxes(outcome.found, [box])
