from pathlib import Path

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.blobs import scene

from skyspeck.core.boxes import area, sizes
from skyspeck.datasets.dataset import Sample
from skyspeck.training.mosaic import LEAST_SIDE, mosaic_tile

SIDE = 160
BOXES = np.array([[40, 30, 100, 70], [200, 110, 250, 170], [130, 60, 170, 100]])
SEEDS = st.integers(0, 2**32)


def draw(boxes=BOXES, ignored=()):
    """A 320x200 frame at half size. Each box is the colour of its class."""
    count = len(boxes)
    sample = Sample(
        Path("frame.jpg"),
        320,
        200,
        boxes.astype(float),
        np.arange(count),
        np.zeros(count, bool),
        np.reshape(ignored, (-1, 4)).astype(float),
    )
    return scene(SIDE, 100, boxes // 2, range(count)), sample


def painted(pixels):
    """`[3, H, W]`: where each class's colour is."""
    return np.moveaxis(pixels > 175, -1, 0)


@given(SEEDS, st.booleans())
def test_labels_lie_on_their_objects_and_no_object_is_taught_as_background(seed, mosaic):
    tile = mosaic_tile(draw, SIDE, np.random.default_rng(seed), mosaic)
    assert tile.pixels.shape == (SIDE, SIDE, 3) and tile.pixels.dtype == np.uint8
    assert (
        (tile.boxes >= 0).all()
        and (tile.boxes <= SIDE).all()
        and (sizes(tile.boxes) >= LEAST_SIDE - 1e-9).all()
    )
    colours = painted(tile.pixels)
    for (x1, y1, x2, y2), class_id in zip(tile.boxes.round().astype(int), tile.class_ids, strict=True):
        assert colours[class_id, y1 + 1 : y2 - 1, x1 + 1 : x2 - 1].all()
    for x1, y1, x2, y2 in np.concatenate([tile.boxes, tile.ignored]).round().astype(int):
        colours[:, max(y1 - 1, 0) : y2 + 1, max(x1 - 1, 0) : x2 + 1] = False
    assert not colours.any()


@given(SEEDS)
def test_ignored_regions_move_with_the_pixels(seed):
    pixels, sample = draw(BOXES[2:])[0], draw(BOXES[:0], ignored=BOXES[2])[1]
    tile = mosaic_tile(lambda: (pixels, sample), SIDE, np.random.default_rng(seed), mosaic=False)
    left, top, width, height = cv2.boundingRect(painted(tile.pixels)[0].astype(np.uint8))
    assert len(tile.boxes) == 0
    np.testing.assert_allclose(tile.ignored, [[left, top, left + width, top + height]], atol=1)


def test_zoom_and_mirroring_cover_their_ranges():
    pair = np.array([[140, 80, 160, 120], [160, 80, 180, 120]])
    tiles = [mosaic_tile(lambda: draw(pair), SIDE, np.random.default_rng(seed), False) for seed in range(200)]
    zooms = np.sqrt([area(tile.boxes)[0] / 200 for tile in tiles])
    assert 0.48 < zooms.min() < 0.55 and 1.45 < zooms.max() < 1.52
    assert 80 < sum(tile.boxes[0, 0] > tile.boxes[1, 0] for tile in tiles) < 120


def test_a_mosaic_shows_up_to_four_frames_and_depends_on_its_generator_alone():
    tiles, again = (
        [mosaic_tile(draw, SIDE, np.random.default_rng(seed), True) for seed in range(40)] for _ in "ab"
    )
    assert max(len(tile.boxes) for tile in tiles) > 3 * len(BOXES)
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(tiles, again, strict=True))


@given(SEEDS)
def test_a_sliver_of_a_frame_without_labels_is_no_trouble(seed):
    sliver = np.zeros((1, SIDE, 3), np.uint8), draw(BOXES[:0])[1]
    tile = mosaic_tile(lambda: sliver, SIDE, np.random.default_rng(seed), True)
    assert tile.boxes.shape == (0, 4) and tile.class_ids.dtype.kind == "i"
