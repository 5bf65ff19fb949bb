import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from support.squares import COLOURS, write_squares

from skyspeck.core.card import View
from skyspeck.datasets.load import load_dataset
from skyspeck.training.colour import random_tints, tinted
from skyspeck.training.feed import Feed
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

PLAIN = Recipe(side=96, batch=8, paste=0, copies=0, mixup=0, blur=0)


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    return load_dataset(write_squares(tmp_path_factory.mktemp("squares"), images=20))


def painted(pixels, class_id):
    return np.abs(pixels.astype(int) - list(COLOURS.values())[class_id]).max(-1) < 60


def assert_labels_fit_pixels(feed, steps=8):
    checked = 0
    for step in range(steps):
        batch, _ = feed[step]
        for box, class_id, image in zip(batch.boxes, batch.class_ids, batch.image_ids, strict=True):
            rows, columns = np.nonzero(painted(batch.pixels[image].numpy(), class_id))
            seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert np.abs(box.numpy() - seen).max() < 1.3
            checked += 1
    assert checked > 5 * steps


@pytest.mark.parametrize("view", [View(frame_size=128), View(frame_size=77, scale=0.6)])
def test_labels_follow_every_zoom_mirror_and_turn(squares, view):
    assert_labels_fit_pixels(Feed(squares, view, replace(PLAIN, turn=0.5), Team()))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_training_sees_photos_upright(tmp_path, orientation):
    stored_as = [None, 0, 3, 1, 5, 2, 6, 4][orientation - 1]  # Pillow's inverse of each EXIF orientation
    for path in (write_squares(tmp_path, images=3) / "images").iterdir():
        image, exif = Image.open(path).convert("RGB"), Image.Exif()
        exif[274] = orientation
        (image if stored_as is None else image.transpose(stored_as)).save(path, exif=exif)
    assert_labels_fit_pixels(Feed(load_dataset(tmp_path), View(frame_size=128), PLAIN, Team()), steps=2)


def test_an_object_is_labelled_or_ignored_but_never_background(squares):
    feed = Feed(squares, View(frame_size=128), replace(PLAIN, side=64, batch=60, paste=1, copies=1), Team())
    rng = np.random.default_rng(0)
    for tile in feed.crop(feed.pool.order, rng, dict.fromkeys(range(60), rng)):
        unexplained = painted(tile.pixels, 0) | painted(tile.pixels, 1)
        for x1, y1, x2, y2 in np.concatenate([tile.boxes, tile.ignored]):
            unexplained[max(int(y1) - 1, 0) : int(y2) + 2, max(int(x1) - 1, 0) : int(x2) + 2] = False
        assert unexplained.sum() < 100  # a sliver may show beside a pasted patch


def test_a_set_that_outgrows_memory_is_held_in_part_and_seen_whole(squares):
    limit = 4 * 128 * 96 * 3
    feed, seen = Feed(squares, View(frame_size=128), replace(PLAIN, side=64, batch=4), Team(), limit), set()
    for step in range(45):
        batch, _ = feed[step]
        seen |= set(feed.pool.decoded)
        assert sum(pixels.nbytes for pixels in feed.pool.decoded.values()) <= limit
    assert len(seen) == len(squares.samples)
    fresh = Feed(squares, View(frame_size=128), feed.recipe, Team(), limit)
    assert torch.equal(fresh[44][0].pixels, batch.pixels)


def test_loader_processes_give_the_same_batches(squares):
    recipe = replace(PLAIN, copies=2, warp=0.3, mixup=0.3)
    feeds = (Feed(squares, View(frame_size=128), recipe, Team(loaders=count)).batches(3) for count in (0, 2))
    for alone, helped in itertools.islice(zip(*feeds, strict=True), 12):  # more steps than shared slots
        torch.testing.assert_close(alone, helped, rtol=0, atol=0)


def test_no_colour_strength_changes_nothing():
    pixels = torch.randint(256, (2, 8, 5, 3), dtype=torch.uint8)
    tints = torch.from_numpy(random_tints(2, 0, 0, np.random.default_rng(0)))
    torch.testing.assert_close(
        tinted(pixels, tints, torch.float32), pixels.permute(0, 3, 1, 2).float(), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("on_cpu", [True, False])
def test_each_image_gets_its_own_tint(monkeypatch, on_cpu):
    monkeypatch.setattr(torch.Tensor, "is_cpu", on_cpu)
    pixels = torch.randint(256, (3, 8, 5, 3), dtype=torch.uint8)
    tints = random_tints(3, 1, 0.5, np.random.default_rng(0))
    expected = np.einsum("bij,byxj->biyx", tints[..., :3], pixels) + tints[..., 3, None, None]
    result = tinted(pixels, torch.from_numpy(tints), torch.float32)
    np.testing.assert_allclose(result, expected.clip(0, 255), atol=1 if on_cpu else 1e-3)  # bytes are rounded
