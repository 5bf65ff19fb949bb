import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.blobs import BlobRunner, assert_boxes, scene

from skyspeck import Detector
from skyspeck.core.boxes import area
from skyspeck.detection.windows import WINDOW_PIXELS, plan_tiles

SIDES = st.integers(1, 9000)
SEAM = plan_tiles((448, 448), 32, (256, 256))[0].share[2]


def in_windows(pixels, side=256):
    return Detector(BlobRunner(size=(side, side)), scale=1)(pixels)


@given(
    SIDES,
    SIDES,
    st.sampled_from([32, 48, 96]),
    st.sampled_from([None, (640, 384), (256, 1024)]),
    st.sampled_from([None, 1, 700]),
)
def test_shares_cover_the_frame_once_from_windows_on_the_grid(width, height, sight, largest, tallest):
    windows, shares, canvases, _ = (
        np.array(each) for each in zip(*plan_tiles((width, height), sight, largest, tallest), strict=True)
    )
    assert area(shares).sum() == width * height and area(shares).all()
    assert (windows[:, :2] <= shares[:, :2]).all() and (shares[:, 2:] <= windows[:, 2:]).all()
    assert (windows[:, 2:] <= (width, height)).all() and not (windows[:, :2] % 32).any()
    assert (canvases == canvases[0]).all() and (windows[:, 2:] - windows[:, :2] <= canvases).all()
    assert area(windows).max() <= WINDOW_PIXELS


@pytest.mark.parametrize(
    ("size", "most"), [((1920, 1080), 1.01), ((4000, 2250), 1.12), ((32_000, 32_000), 1.17)]
)
def test_overlap_and_padding_cost_little(size, most):
    assert sum(np.prod(tile.canvas) for tile in plan_tiles(size, 48)) < most * np.prod(size)


@pytest.mark.parametrize("side", [6, 30, 62, 66, 100, 190])
@pytest.mark.parametrize("corner", [False, True], ids=["seam", "corner"])
def test_an_object_slid_across_a_seam_is_one_whole_box_at_every_step(side, corner):
    detector = Detector(BlobRunner(size=(256, 256)), scale=1)
    for left in range(max(0, SEAM - side - 40), min(SEAM + 40, 448 - side), 1 + side // 40):
        top = left if corner else 0
        box = (left, top, left + side, top + side)
        assert_boxes(detector(scene(448, 448, [box])), [box])


@pytest.mark.parametrize("width", [12, 90])
def test_two_touching_objects_on_a_seam_stay_two(width):
    for middle in range(SEAM - 45, SEAM + 45, 3):
        abreast = [(middle - width, 20, middle, 50), (middle + 1, 20, middle + 1 + width, 50)]
        stacked = [(middle - width, 100, middle + width, 120), (middle - width, 121, middle + width, 141)]
        assert_boxes(in_windows(scene(448, 200, abreast + stacked)), abreast + stacked)


def test_an_object_that_spans_many_windows():
    box = (30, 40, 900, 610)
    assert_boxes(in_windows(scene(1000, 700, [box]), 128), [box])


@pytest.mark.parametrize("window", [None, (256, 256), (640, 640)])
@pytest.mark.parametrize("scale", [1, "auto"])
def test_an_object_in_the_last_ten_pixels(window, scale):
    box = (990, 290, 1000, 300)
    assert_boxes(Detector(BlobRunner(size=window), scale=scale)(scene(1000, 300, [box])), [box], 1)


@given(st.integers(0, 999))
def test_windows_find_what_the_whole_frame_does(seed):
    rng = np.random.default_rng(seed)
    cells = np.array([(x, y) for x in range(0, 600, 150) for y in range(0, 450, 150)])
    boxes = np.hstack([cells + rng.integers(1, 70, cells.shape), cells + rng.integers(76, 150, cells.shape)])
    assert_boxes(
        in_windows(scene(600, 450, boxes, rng.integers(3, size=12)), 32 * rng.integers(4, 10)), boxes
    )
