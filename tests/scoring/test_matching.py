import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.labelled import sample_of

from skyspeck.core.boxes import coverage, iou
from skyspeck.scoring.matching import by_preference, match, overlapping, postponing
from skyspeck.scoring.regions import masked

ROWS = st.lists(st.tuples(*[st.integers(-3, 6)] * 2, *[st.integers(1, 8)] * 2, st.booleans()), max_size=25)


def boxes_and_marks(rows):
    table = np.array(rows, float).reshape(-1, 5)
    return np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]]), table[:, 4].astype(bool)


@given(ROWS, ROWS, st.sampled_from([iou, coverage]))
def test_the_search_misses_no_pair(first, second, measure):
    (a, a_groups), (b, b_groups) = boxes_and_marks(first), boxes_and_marks(second)
    pairs = overlapping(a, a_groups * 5000, b, b_groups * 5000, measure)
    wanted = (measure(a[:, None], b[None]) >= 0.5) & (a_groups[:, None] == b_groups)
    assert sorted(zip(pairs.detections, pairs.labels, strict=True)) == list(map(tuple, np.argwhere(wanted)))


@given(ROWS, ROWS, st.sampled_from([0.5, 0.7]))
def test_rounds_give_what_choosing_in_turn_would(first, second, threshold):
    (found, _), (labels, shared) = boxes_and_marks(first), boxes_and_marks(second)
    wanted = []
    for overlaps in iou(found[:, None], labels[None]):
        free = [n for n in np.flatnonzero(overlaps >= threshold) if shared[n] or n not in wanted]
        wanted.append(max(free, key=lambda n: (not shared[n], overlaps[n], n), default=-1))
    pairs = overlapping(found, np.zeros(len(found)), labels, np.zeros(len(labels)), iou)
    assert match(postponing(by_preference(pairs), shared), threshold, shared, len(found)).tolist() == wanted


@given(ROWS, ROWS)
def test_masking_equals_painting_every_pixel(first, second):
    (boxes, _), (regions, _) = boxes_and_marks(first), boxes_and_marks(second[:4])

    def whole(box):
        return max(int(box[0]), 1), max(int(box[1]), 1), int(box[2] - box[0]), int(box[3] - box[1])

    mask = np.zeros((9, 11))
    for x, y, width, height in map(whole, regions):
        mask[y - 1 : y + height, x - 1 : x + width] = 1
    wanted = [
        mask[y : y + tall, x : x + wide].sum() >= wide * tall / 2 for x, y, wide, tall in map(whole, boxes)
    ]
    assert masked(boxes, sample_of([], ignored=regions, size=(11, 9))).tolist() == wanted
