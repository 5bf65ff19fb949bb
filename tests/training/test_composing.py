import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.runtime.runner import PAD_VALUE
from skyspeck.training.batch import Tile
from skyspeck.training.composing import FEATHER, in_a_row, pasted
from skyspeck.training.warping import warped

NONE = np.zeros((0, 4))


def block(width, height, margin):
    """A white block with rounded corners on black, and its label."""
    pixels = np.zeros((height + 2 * margin, width + 2 * margin, 3), np.uint8)
    y, x = ((np.arange(length) + 0.5) / length * 2 - 1 for length in (height, width))
    pixels[margin:-margin, margin:-margin][np.abs(y)[:, None] ** 3 + np.abs(x) ** 3 <= 1] = 255
    return Tile(
        pixels, np.array([[margin, margin, margin + width, margin + height]], float), np.array([3]), NONE
    )


def blocks_in(pixels):
    found = cv2.connectedComponentsWithStats((pixels[..., 0] > 180).astype(np.uint8))[2][1:, :4]
    return np.column_stack([found[:, :2], found[:, :2] + found[:, 2:]])


@given(st.integers(10, 40), st.integers(10, 40), st.floats(0, 6.3), st.floats(0.7, 1.5))
def test_a_label_stays_tight_at_any_heading_and_stretch(width, height, angle, stretch):
    tile, size = block(width, height, 40), np.array([128, 128])
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (
        stretch,
        1 / stretch,
    )
    turned = warped(tile, linear, np.array(tile.pixels.shape[1::-1]) / 2, size)
    assert turned.boxes == pytest.approx(blocks_in(turned.pixels), abs=1.6)


@pytest.mark.parametrize(("width", "height"), [(10, 30), (30, 10)])
def test_a_row_stands_side_by_side_and_fits(width, height):
    row = in_a_row(block(width, height, 2), count=8, longest=60)
    assert sorted(row.pixels.shape[:2]) == [34, 56]
    assert row.boxes == pytest.approx(blocks_in(row.pixels)) and row.class_ids.tolist() == [3] * 4


@given(st.integers(0, 1000))
def test_a_pasted_object_keeps_its_label_and_pixels_and_hides_what_it_covers(seed):
    grey = np.full((50, 44, 3), 90, np.uint8)
    below = Tile(grey, np.array([[18.0, 20, 26, 30], [0, 0, 44, 50]]), np.array([0, 1]), NONE)
    tile = pasted(below, block(24, 28, FEATHER), np.random.default_rng(seed))
    assert tile.class_ids.tolist() == [1, 3]
    assert tile.boxes[1:] == pytest.approx(blocks_in(tile.pixels))


@given(st.floats(0, 6.3), st.floats(0.3, 3), st.floats(-60, 160), st.floats(-60, 130))
def test_a_view_over_or_beyond_the_edge_shows_what_a_warp_of_the_whole_image_does(angle, zoom, x, y):
    pixels = cv2.resize(np.random.default_rng(0).integers(0, 256, (18, 25, 3), np.uint8), (100, 70))
    tile, size = Tile(pixels, NONE, np.zeros(0, int), NONE), np.array([48, 32])
    matrix = cv2.getRotationMatrix2D((x - 0.5, y - 0.5), np.degrees(angle), zoom)
    matrix[:, 2] += size / 2 - (x, y)
    whole = cv2.warpAffine(pixels, matrix, size.tolist(), borderValue=(PAD_VALUE,) * 3)
    seen = warped(tile, matrix[:, :2], np.array([x, y]), size).pixels
    assert np.abs(seen.astype(int) - whole).max() <= 8
