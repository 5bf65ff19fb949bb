import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.core.card import Card, View
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import least_voter, suppress
from skyspeck.detection.fusion import fuse
from skyspeck.detection.looks import Look

CARD = Card("test", ("car", "van"), View(object_sizes=(8, 24, 80)), threshold=0.3)


def look(scale, *rows):
    """Each row is a box, a score and a class."""
    table = np.float32(rows).reshape(-1, 6)
    return Look(
        scale, False, Detections(table[:, :4], table[:, 4], np.int64(table[:, 5]), CARD.classes), CARD
    )


def fused(*looks):
    return fuse(looks, looks[0])


def square(side, score, left=0, class_id=0):
    return left, 0, left + side, side, score, class_id


def test_two_looks_that_agree_give_one_surer_box_between_theirs():
    found = fused(look(1, square(72, 0.6)), look(0.5, square(72, 0.6, left=4)))
    assert found.boxes == pytest.approx(np.array([[2, 0, 74, 72]]), abs=0.1)
    assert 0.6 < found.scores[0] < 0.7


def test_a_box_that_a_look_should_have_seen_and_did_not_is_doubted():
    assert fused(look(1, square(72, 0.35)), look(0.5)).scores[0] < CARD.threshold


@pytest.mark.parametrize(("side", "seer"), [(6, 0), (500, 1)], ids=["tiny", "huge"])
def test_a_look_has_little_say_on_what_it_cannot_see(side, seer):
    looks = [look(scale, *[square(side, 0.6)] * (index == seer)) for index, scale in enumerate((1, 0.5))]
    assert fused(*looks).scores[0] > 0.55


def test_a_look_that_misses_most_of_a_frame_loses_its_say():
    crowd = [square(72, 0.4, left=100 * place) for place in range(30)]
    assert fused(look(1, *crowd), look(0.5)).scores == pytest.approx([0.4] * 30, abs=0.01)


def test_classes_stay_apart():
    found = fused(look(1, square(72, 0.8)), look(0.5, square(72, 0.5, class_id=1)))
    assert found.labels.tolist() == ["car", "van"]


def test_looks_that_saw_nothing_give_nothing():
    assert len(fused(look(1), look(0.5))) == 0


@given(st.integers(0, 999))
def test_rows_too_weak_to_vote_change_none_above_the_threshold(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 60, (3, 80, 2))
    boxes = np.float32(np.concatenate([corners, corners + rng.uniform(15, 50, corners.shape)], axis=2))
    scores, class_ids = np.float32(rng.random((3, 80)) ** 4), rng.integers(2, size=(3, 80))

    def sure_rows(conf):
        seen = (Detections(*columns, CARD.classes) for columns in zip(boxes, scores, class_ids, strict=True))
        looks = [
            Look(0.5**index, False, suppress(each[each.scores >= conf], CARD), CARD)
            for index, each in enumerate(seen)
        ]
        found = fused(*looks)
        return np.column_stack([found.boxes, found.scores])[found.scores >= CARD.threshold]

    np.testing.assert_allclose(sure_rows(0), sure_rows(least_voter(CARD)), atol=1e-4)
