from pathlib import Path

import numpy as np
import pytest

from skyspeck.datasets.dataset import Dataset, Sample
from skyspeck.training.cuts import Lottery


def labelled(*images):
    def sample(ids):
        boxes = np.tile([0.0, 0, 9, 9], (len(ids), 1))
        return Sample(Path("a.jpg"), 64, 64, boxes, np.array(ids, int), np.zeros(len(ids), bool), boxes[:0])

    return Dataset("yolo", ("common", "absent", "rare"), tuple(map(sample, images)))


@pytest.mark.parametrize(("balance", "share"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_balance_favours_the_rare_class(balance, share):
    _, objects = Lottery(labelled([0] * 9 + [2]), balance).draw(np.array([0]), 9000, np.random.default_rng(0))
    assert np.mean(objects == 9) == pytest.approx(share, abs=0.02)


def test_every_object_of_the_open_images_is_drawn_and_no_other():
    lottery = Lottery(labelled([], [0, 2], [0, 0, 0], [], [2], []), 0.4)
    images, objects = lottery.draw(np.array([5, 4, 3, 1, 0]), 500, np.random.default_rng(0))
    assert set(zip(images.tolist(), objects.tolist(), strict=True)) == {(1, 0), (1, 1), (4, 5)}
