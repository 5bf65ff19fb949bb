from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.blobs import CLASSES, BlobRunner, assert_boxes, scene
from support.rasters import write_raster

from skyspeck import Detector
from skyspeck.core.card import Card, View
from skyspeck.core.detections import Detections
from skyspeck.detection.closer import WORK, ZOOM, doubtful_window
from skyspeck.detection.looks import Look
from skyspeck.media.frame import Frame

CARD = Card("blobs", CLASSES, View(frame_size=1280, object_sizes=(8, 24, 50)), 0.25, second_opinion=True)
SIZE = (1280, 704)


class Doubting(BlobRunner):
    """Blind under 7 pixels, and at even odds under 12."""

    def __init__(self, card=CARD, size=None):
        super().__init__(card, (7, 130), size)

    def __call__(self, images):
        boxes, scores = super().__call__(images)
        return boxes, np.where(boxes[..., 2:3] - boxes[..., :1] < 12, scores * 0.55, scores)


def crowd(left, top, side=8, rows=2):
    return [
        (left + 20 * x, top + 20 * y, left + 20 * x + side, top + 20 * y + side)
        for y in range(rows)
        for x in range(8)
    ]


@pytest.mark.parametrize("size", [None, (320, 256)], ids=["any size", "fixed size"])
@pytest.mark.parametrize(("left", "top"), [(0, 0), (500, 300), (1132, 658)])
def test_what_is_too_small_is_found_beside_doubtful_objects(left, top, size):
    boxes = [*crowd(left, top), *crowd(left, top + 40, side=6, rows=1)]
    assert_boxes(Detector(Doubting(size=size))(scene(*SIZE, boxes)), boxes, 1)
    assert_boxes(Detector(Doubting(replace(CARD, second_opinion=False)))(scene(*SIZE, boxes)), boxes[:16])


def test_objects_elsewhere_are_not_doubted_for_being_out_of_the_window():
    others = [(1000, 600, 1008, 608), (800, 500, 830, 530)]
    image = scene(*SIZE, [*others, *crowd(100, 100)])
    one_look, auto = (Detector(Doubting(), scale=scale)(image) for scale in (1, "auto"))
    inside = auto.boxes[:, 0] < 700
    assert auto.scores[~inside] == pytest.approx(one_look.scores[one_look.boxes[:, 0] > 700])
    assert auto.scores[inside].min() > one_look.scores.min()


@pytest.mark.parametrize("shift", range(0, 60, 12))
def test_the_edge_of_the_window_neither_cuts_nor_doubles_an_object(shift):
    boxes = [*crowd(500, 300), *((x, 340, x + 44, 360) for x in range(200 + shift, 1000, 60))]
    runner = Doubting()
    assert_boxes(Detector(runner)(scene(*SIZE, boxes)), boxes, 1)
    assert runner.shapes[1] == (1, 224, 480)


def test_sure_objects_a_few_doubtful_ones_and_a_mosaic_cost_no_closer_look(tmp_path):
    mosaic = write_raster(tmp_path / "a.tif", scene(*SIZE, crowd(100, 100)))
    for image in (scene(*SIZE, crowd(100, 100, 16)), scene(*SIZE, crowd(100, 100, rows=1)), mosaic):
        Detector(runner := Doubting())(image)
        assert [shape[2] for shape in runner.shapes] == [1280, 640]


@pytest.mark.parametrize(("side", "widths"), [(8, [1280, 480]), (40, [1280, 480, 640])])
def test_the_look_at_half_the_scale_is_spared_where_most_doubts_are_tiny(side, widths):
    class Unsure(Doubting):
        def __call__(self, images):
            boxes, scores = super().__call__(images)
            return boxes, scores.clip(max=0.6)

    others = [(x, 600, x + side, 600 + side) for x in range(0, 1200, 60)]
    Detector(runner := Unsure())(scene(*SIZE, [*crowd(100, 100), *others]))
    assert [shape[2] for shape in runner.shapes] == widths


def test_a_low_conf_does_not_move_the_window():
    def window(*rows):
        table = np.float32(rows)
        found = Detections(table[:, :4], table[:, 4], np.zeros(len(rows), int), CLASSES)
        return doubtful_window(Look(1, False, found, CARD), frame_of(*SIZE))

    voters, faint = [(*box, 0.5) for box in crowd(100, 100)], [(*box, 0.1) for box in crowd(900, 600)]
    assert window(*voters) is not None
    assert window(*voters, *faint * 20) == window(*voters)


@given(st.integers(1, 6000), st.integers(1, 6000), st.floats(0.1, 1.9), st.floats(0, 1), st.floats(0, 1))
def test_the_window_lies_in_the_frame_round_the_doubt_and_costs_little(width, height, scale, across, down):
    frame, spot = frame_of(width, height), np.array([across * width, down * height])
    found = Detections(np.tile(spot, (20, 2)), np.full(20, 0.5), np.zeros(20, int), CLASSES)
    window = doubtful_window(Look(scale, False, found, CARD), frame)
    assert window or min(width, height) * scale < 360
    if window:
        size, corner, far = frame.square_size(ZOOM * scale), np.array(window[:2]), np.array(window[2:])
        assert (corner >= 0).all() and (far <= size).all() and not ((far - corner) % 32).any()
        assert (corner - 1 <= spot * ZOOM * scale).all() and (spot * ZOOM * scale <= far + 1).all()
        assert (far - corner).prod() < 1.3 * WORK * width * height * scale**2


def frame_of(width, height):
    frame = Frame()
    frame.width, frame.height = width, height
    return frame
