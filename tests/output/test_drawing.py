import numpy as np
import pytest
from support.blobs import GROUND, scene

from skyspeck import Detections
from skyspeck.output import lettering as fonts
from skyspeck.output.drawing import colour_of, draw, draw_text
from skyspeck.output.lettering import lettering


def cars(boxes):
    return Detections(np.float32(boxes), np.full(len(boxes), 0.9), np.zeros(len(boxes), int), ("car",))


def test_five_hundred_tiny_objects_all_stay_in_sight():
    corners = np.column_stack(np.divmod(np.arange(500), 20)) * 14 + 40
    boxes = np.hstack([corners, corners + 8])
    picture = draw(ground := scene(1360, 765), cars(boxes))
    for x1, y1, x2, y2 in boxes:
        assert (picture[y1:y2, x1:x2] == GROUND).all()
        assert tuple(picture[y1 - 1, x1]) == tuple(picture[y2, x2]) == colour_of(0)
    assert (ground == GROUND).all()


def test_a_large_box_gets_its_name_and_given_texts_and_colours_are_used():
    ground, found = scene(300, 200), cars([(100, 100, 180, 150)])
    above = np.s_[85:98, 100:130]
    assert (draw(ground, found)[above] != GROUND).any()
    assert (draw(ground, found, texts=[""])[above] == GROUND).all()
    assert tuple(draw(ground, found, ["7"], [(1, 2, 3)])[120, 99]) == (1, 2, 3)


def test_boxes_and_text_at_and_past_the_edges():
    found = cars([(0, 0, 40, 30), (-50, -50, -9, -9), (30, 20, 500, 500)])
    assert draw(scene(40, 30), found, ["a long text " * 9] * 3).shape == (30, 40, 3)
    assert draw(scene(40, 30), Detections.empty(("car",))).max() == GROUND
    assert min(draw_text(scene(40, 30), "car", (39, 99))) > 10


@pytest.mark.parametrize(
    "words", [("vélo", "velo"), ("汽车", "行人"), ("くるま", "バイク"), ("차량", "사람"), ("лодка", "поезд")]
)
def test_words_in_any_script_can_be_told_apart(words):
    first, second = (lettering(word, 14) for word in words)
    assert first.any() and not np.array_equal(first, second)


def test_a_script_without_a_font_is_written_in_latin(monkeypatch):
    monkeypatch.setattr(fonts, "CJK_FONTS", ())
    np.testing.assert_array_equal(lettering("汽车", 15), lettering("QiChe", 15))
