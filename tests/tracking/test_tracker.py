import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.core.detections import Detections
from skyspeck.tracking.camera import shift_by
from skyspeck.tracking.tracker import Tracker

CLASSES = ("car", "van", "rider", "motor")
SIZE = (1280, 720)
STILL = np.eye(3)


def squares(places, side=8, score=0.9, class_id=0):
    places = np.reshape(places, (-1, 2)).astype(float)
    scores, class_ids = (np.broadcast_to(value, len(places)) for value in (score, class_id))
    return Detections(np.hstack([places, places + side]), scores, class_ids, CLASSES)


def run(frames, motion=STILL, rate=30, size=SIZE):
    tracker = Tracker(CLASSES, 0.5, [("rider", "motor")])
    return tracker, [tracker.update(found, index / rate, size, motion) for index, found in enumerate(frames)]


def owners(frames, results):
    """Row by row of what was given, the set of tracks that took it."""
    taken = {}
    for found, result in zip(frames, results, strict=True):
        for box, serial in zip(result.found.boxes, result.serials.tolist(), strict=True):
            taken.setdefault(int(np.abs(found.boxes - box).sum(1).argmin()), set()).add(serial)
    return list(taken.values())


@pytest.mark.parametrize("motion", [shift_by((-20, 0)), None], ids=["from pixels", "from boxes"])
def test_still_8_pixel_objects_keep_their_ids_in_a_pan_of_20(motion):
    rng = np.random.default_rng(0)
    places = 20 * np.column_stack(np.divmod(rng.choice(20 * 30, 60, replace=False), 30)) + (820, 50)
    frames = [squares(places - (20 * index, 0) + rng.normal(0, 0.7, places.shape)) for index in range(40)]
    tracker, results = run(frames, motion)
    assert tracker.counts() == {"car": 60}
    assert all(len(serials) == 1 for serials in owners(frames, results))


def test_a_lone_boat_on_blank_water_keeps_its_id():
    assert run([squares([1000 - 20 * index, 300]) for index in range(40)], None)[0].counts() == {"car": 1}


@pytest.mark.parametrize("rate", [5, 30, 60])
def test_objects_that_pass_each_other_keep_their_ids_at_any_frame_rate(rate):
    travelled = np.arange(0, 4, 1 / rate) * 150
    frames = [squares([[100 + far, 300], [700 - far, 306]], side=20) for far in travelled]
    assert [len(serials) for serials in owners(frames, run(frames, rate=rate)[1])] == [1, 1]


def test_weak_boxes_continue_a_track_but_start_none():
    scores = [0.9] * 3 + [0.25] * 60
    frames = [
        squares([[100 + index, 100], [400, 400]], score=[score, 0.25]) for index, score in enumerate(scores)
    ]
    tracker, results = run(frames)
    assert tracker.counts() == {"car": 1} and results[-1].ids.tolist() == [1]


def test_a_flicker_is_not_counted():
    assert not run([squares([100, 100])] * 2 + [squares([])] * 30 + [squares([100, 100])] * 2)[0].counts()


def test_the_class_is_the_vote_of_the_whole_track():
    tracker, results = run(
        [squares([100, 100], class_id=class_id) for class_id in [1, 1, 1, 0, 0, 0, 0, 0, 1]]
    )
    assert [result.found.labels[0] for result in (results[2], results[-1])] == ["van", "car"]
    assert tracker.counts() == {"car": 1}


def test_a_rider_and_the_motorbike_stay_two():
    turns = [squares([100, 100], class_id=2)] * 5 + [squares([100, 101], class_id=3)] * 5
    assert run(turns)[0].counts() == {"rider": 1, "motor": 1}


def test_a_moving_object_is_found_again_beyond_a_bridge():
    frames = [squares([] if 30 <= index < 55 else [100 + 5 * index, 300], side=20) for index in range(80)]
    assert run(frames)[0].counts() == {"car": 1}


def test_a_lost_track_does_not_take_a_newcomer_further_off():
    leaving = [squares([100 + 5 * index, 300], side=40) for index in range(20)]
    frames = [*leaving, *[squares([])] * 30, *[squares([350, 400], side=40)] * 5]
    assert run(frames)[0].counts() == {"car": 2}


def test_a_parked_car_is_not_counted_again_when_the_camera_swings_back():
    tracker, x = Tracker(CLASSES, 0.5), 200
    for index, step in enumerate([0] * 10 + [-10] * 60 + [10] * 60):
        x += step
        tracker.update(squares([x, 300] if x > 0 else [], side=20), index / 30, SIZE, shift_by((step, 0)))
    assert tracker.counts() == {"car": 1}


def test_a_long_bus_that_crosses_the_frame_is_one_object():
    boxes = (np.array([[-200 + 25 * index, 300, 25 * index, 360]]).clip(0, 1280) for index in range(1, 59))
    tracker, results = run([Detections(box, np.ones(1), np.zeros(1, int), CLASSES) for box in boxes])
    assert len({int(result.serials[0]) for result in results}) == 1 == tracker.counts().total()


def test_a_crowd_of_20000_has_no_cap():
    places = 12 * np.column_stack(np.divmod(np.arange(20_000), 100)) + 50
    tracker, _ = run([squares(places + 3 * index) for index in range(3)], shift_by((3, 3)), size=(2560, 1440))
    assert tracker.counts() == {"car": 20_000}


row = st.tuples(*[st.integers(0, 60)] * 2, *[st.integers(0, 30)] * 2, st.floats(0, 1), st.integers(0, 3))


@given(st.lists(st.lists(row, max_size=12), max_size=8), st.sampled_from([None, STILL]))
def test_any_boxes_give_each_track_one_box_and_consistent_counts(frames, motion):
    tables = [np.array(rows, float).reshape(-1, 6) for rows in frames]
    tracker, results = run(
        [
            Detections(np.hstack([t[:, :2], t[:, :2] + t[:, 2:4]]), t[:, 4], t[:, 5].astype(int), CLASSES)
            for t in tables
        ],
        motion,
    )
    assert all(len(set(result.serials.tolist())) == len(result.found) for result in results)
    ids = {number for result in results for number in result.ids.tolist()} - {0}
    assert ids == set(range(1, tracker.counts().total() + 1))
