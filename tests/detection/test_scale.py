from dataclasses import replace

import numpy as np
import pytest
from support.blobs import CLASSES, BlobRunner, assert_boxes, scene
from support.rasters import utm_grid, write_raster

from skyspeck import Detector
from skyspeck.core.card import Card, View
from skyspeck.detection.steady import FRAMES_BETWEEN_SEARCHES, FRAMES_TO_CONFIRM

CARD = Card(
    "blobs",
    CLASSES,
    View(frame_size=640, object_sizes=(8, 24, 50)),
    ground_resolution=0.05,
    second_opinion=True,
)
SIGHT = (7, 130)
PLAIN = replace(CARD, second_opinion=False)
ROUTINE_LOOKS = pytest.mark.parametrize(("card", "widths"), [(PLAIN, [640]), (CARD, [640, 320])])


def detector(card=CARD):
    return Detector(BlobRunner(card, SIGHT))


def row_of(side, count=4):
    return [(side * (2 * each + 1), side, side * (2 * each + 2), 2 * side) for each in range(count)]


def looks(detector):
    """The widths that the network saw."""
    return [shape[2] for shape in detector.runner.shapes]


@pytest.mark.parametrize("side", [8, 24, 60])
@ROUTINE_LOOKS
def test_a_frame_like_those_of_training_gets_only_the_routine_looks(side, card, widths):
    assert_boxes((auto := detector(card))(scene(640, 384, row_of(side))), row_of(side))
    assert looks(auto) == widths


def test_a_card_can_decline_the_second_opinion():
    auto = detector(Card.from_json(PLAIN.to_json()))
    assert_boxes(auto(scene(640, 384, row_of(24))), row_of(24))
    assert looks(auto) == [640]


def test_empty_ground_gets_one_cheap_look_more_and_never_a_finer_one():
    assert len((auto := detector())(scene(640, 384))) == 0
    assert looks(auto) == [640, 320]


def test_the_second_opinion_is_taken_in_a_mirror_and_lands_on_the_same_object():
    runner, seen = BlobRunner(CARD, SIGHT), []

    def watched(images):
        seen.append(np.flatnonzero((images[0, ..., 0] > 200).any(axis=0)))
        return runner(images)

    watched.card = CARD
    assert_boxes(Detector(watched)(scene(600, 380, [(20, 40, 80, 100)])), [(20, 40, 80, 100)])
    assert [(columns.min(), columns.max() + 1) for columns in seen] == [(20, 80), (260, 290)]


def test_a_thorough_search_finds_what_is_too_small_for_auto():
    boxes = [*row_of(24), (300, 200, 306, 206)]
    assert_boxes(detector()(scene(640, 384, boxes)), boxes[:-1])
    thorough = Detector(BlobRunner(CARD, SIGHT), scale="thorough")
    assert_boxes(thorough(scene(640, 384, boxes)), boxes, 1)
    assert sorted(looks(thorough)) == [320, 480, 640, 928]
    steady = thorough.steady()
    assert [len(steady(scene(640, 384, boxes))) for _ in range(3)] == [5] * 3


def test_a_close_car_and_a_far_person_are_both_found():
    boxes = [(20, 20, 28, 28), (100, 100, 220, 220), (300, 70, 600, 270)]
    assert_boxes(detector()(scene(640, 384, boxes)), boxes, 2)


def test_a_close_up_whose_objects_leave_no_trace_at_first():
    assert_boxes(detector()(scene(640, 384, [(100, 100, 300, 300)])), [(100, 100, 300, 300)], 2)


@pytest.mark.parametrize("factor", [0.5, 1, 2, 3, 6])
def test_one_scene_at_any_size(factor):
    boxes = (
        np.array([(20, 20, 30, 30), (60, 20, 84, 44), (100, 100, 160, 160), (300, 100, 400, 200)]) * factor
    ).astype(int)
    assert_boxes(detector()(scene(round(640 * factor), round(384 * factor), boxes)), boxes, 1 + factor)


def test_tiny_objects_in_a_large_photo_call_for_its_full_detail():
    boxes = [*row_of(16), *((left, 200, left + 8, 208) for left in range(16, 160, 32))]
    outcome = detector().outcome(scene(1280, 704, boxes))
    assert_boxes(outcome.found, boxes, 1.5)
    assert outcome.scale > 1


@pytest.mark.parametrize("card", [CARD, replace(CARD, ground_resolution=None)], ids=["measured", "probed"])
@pytest.mark.parametrize("metres", [0.025, 0.05, 0.1])
def test_one_scene_at_any_ground_resolution(tmp_path, card, metres):
    on_ground = np.array([(1, 1, 1.8, 1.8), (4, 1, 8.5, 3), (10, 10, 14.5, 12), (20, 4, 26, 8)])
    boxes = (on_ground / metres).round().astype(int)
    pixels = scene(round(32 / metres), round(16 / metres), boxes)
    assert_boxes(
        detector(card)(write_raster(tmp_path / "a.tif", pixels, transform=utm_grid(metres))), boxes, 2
    )


@ROUTINE_LOOKS
def test_ground_resolution_spares_the_probe(card, widths):
    assert_boxes(
        (auto := detector(card))(scene(2560, 1280, row_of(96)), ground_resolution=0.0125), row_of(96)
    )
    assert looks(auto) == widths


def test_a_height_far_too_low_does_not_shrink_a_photo_away():
    assert_boxes(detector()(scene(1280, 704, row_of(48)), ground_resolution=0.001), row_of(48))


def test_a_model_of_whole_frames_sees_them_as_it_was_trained():
    auto = detector(replace(CARD, view=View("frames", 320)))
    assert_boxes(auto(scene(1280, 704, row_of(96)), ground_resolution=0.05), row_of(96))
    assert looks(auto) == [320]


def test_a_video_gets_one_look_a_frame_at_a_steady_scale():
    steady = (auto := detector()).steady()
    frame = scene(1920, 1088, row_of(144))
    assert_boxes(steady(frame), row_of(144), 2)
    scale, searched = steady.scale, len(looks(auto))
    for _ in range(5):
        assert_boxes(steady(frame), row_of(144), 2)
    assert len(looks(auto)) == searched + 5 and steady.scale == scale < 0.5
    steady(scene(640, 384, row_of(24)))
    assert steady.scale == 1


def test_a_video_changes_scale_for_a_lasting_change_only():
    far, near = scene(640, 256, row_of(24)), scene(640, 256, [(20, 20, 220, 220)])
    steady = detector().steady()
    for frame in [far] * FRAMES_BETWEEN_SEARCHES + [near] * 3 + [far] * FRAMES_TO_CONFIRM:
        steady(frame)
        assert steady.scale == 1
    for _ in range(FRAMES_BETWEEN_SEARCHES + FRAMES_TO_CONFIRM):
        found = steady(near)
    assert steady.scale == 0.5 and len(found) == 1


@ROUTINE_LOOKS
def test_one_large_box_does_not_send_a_whole_mosaic_through_again(tmp_path, card, widths):
    boxes = [*row_of(24, 8), (100, 100, 220, 220)]
    assert_boxes((auto := detector(card))(write_raster(tmp_path / "a.tif", scene(640, 384, boxes))), boxes)
    assert looks(auto) == widths
