from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.core import suppression
from skyspeck.core.boxes import iou
from skyspeck.core.card import Card, View
from skyspeck.core.detections import Detections
from skyspeck.core.suppression import by_score, one_class_each, overlapping_pairs, suppress, without_doubles

CARD = Card(
    "test", ("car", "van", "rider", "motorbike"), threshold=0.3, overlapping=(("rider", "motorbike"),)
)
PLACE = [10, 10, 50, 40]


def rows(boxes, scores, class_ids):
    return Detections(np.float32(boxes).reshape(-1, 4), np.float32(scores), np.int64(class_ids), CARD.classes)


def scattered(count, seed, field=200, classes=4):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-20, field, (count, 2))
    boxes = np.hstack([corners, corners + rng.uniform(15, 60, (count, 2))])
    return rows(boxes, rng.random(count), rng.integers(classes, size=count))


@given(st.integers(0, 80), st.integers(0, 80), st.integers(0, 99))
def test_pairs_are_those_of_the_full_table(count, other_count, seed):
    a, b = scattered(count, seed, 60).boxes, scattered(other_count, seed + 1, 60).boxes
    expected = np.argwhere(iou(a[:, None], b[None]) > 0.5).tolist()
    assert sorted(np.column_stack(overlapping_pairs(a, b, 0.5)).tolist()) == expected


@pytest.mark.parametrize("count", [0, 1, 300, 2500])
def test_greedy_suppression_is_exact(count):
    found = by_score(scattered(count, count))
    kept = []
    for row in range(count):
        alike = [other for other in kept if found.class_ids[other] == found.class_ids[row]]
        if not (iou(found.boxes[alike], found.boxes[row]) > suppression.SAME_CLASS_IOU).any():
            kept.append(row)
    assert without_doubles(found).tolist() == kept


@pytest.mark.parametrize("crowded", [False, True], ids=["piled", "spread"])
def test_work_grows_in_step_with_the_candidates(monkeypatch, crowded):
    compared = []
    monkeypatch.setattr(suppression, "iou", lambda a, b: compared.append(len(a)) or iou(a, b))

    def comparisons(count):
        compared.clear()
        suppress(scattered(count, 0, field=20 * count**0.5 if crowded else -10, classes=1), CARD)
        return sum(compared)

    assert comparisons(30_000) < 25 * comparisons(3_000)


def test_neighbours_vote_on_the_box():
    found = suppress(
        rows([[10, 10, 50, 50], [12, 10, 52, 50], [8, 10, 48, 50]], [0.8, 0.8, 0.05], [0, 0, 0]), CARD
    )
    np.testing.assert_allclose(found.boxes, [[11, 10, 51, 50]])
    odds = 0.8 / 0.2 * (2 / 3) ** 0.5  # two voters of the usual three: the weak one has no vote
    assert found.scores == pytest.approx([odds / (1 + odds)])


@pytest.mark.parametrize(
    ("side", "voters", "odds"), [(40, 1, 3**-0.5), (40, 3, 1), (40, 12, 2), (6, 1, 1.5**-0.5), (6, 6, 2)]
)
def test_a_box_is_the_surer_the_more_cells_agree_on_it(side, voters, odds):
    candidates = rows([[0, 0, side, side]] * voters, [0.5] * voters, [0] * voters)
    assert suppress(candidates, CARD).scores == pytest.approx([odds / (1 + odds)])
    assert suppress(candidates, replace(CARD, view=View("frames"))).scores.tolist() == [0.5]


def test_another_class_gives_no_support():
    alone, beside = (suppress(rows([PLACE] * n, [0.6] * n, [0, 1, 1][:n]), CARD) for n in (1, 3))
    assert alone.scores == beside.scores[beside.class_ids == 0]


def test_a_car_that_may_be_a_van_is_one_object_above_the_threshold():
    found = one_class_each(rows([PLACE, PLACE], [0.5, 0.6], [1, 0]), CARD)
    assert found.labels.tolist() == ["car", "van"]
    assert found.scores[0] == np.float32(0.6) and 0.2 < found.scores[1] < CARD.threshold


def test_runners_up_can_be_left_out_at_every_score():
    found = one_class_each(rows([PLACE, PLACE], [0.1, 0.2], [1, 0]), CARD, runners_up=False)
    assert found.labels.tolist() == ["car"]


def test_a_rider_and_the_motorbike_stay_two():
    found = one_class_each(rows([PLACE] * 3, [0.7, 0.6, 0.5], [2, 3, 0]), CARD)
    assert found[found.scores >= CARD.threshold].labels.tolist() == ["rider", "motorbike"]
