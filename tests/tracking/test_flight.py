import numpy as np
import pytest
from PIL import Image
from support.blobs import BlobRunner, assert_boxes, scene

import skyspeck
from skyspeck.datasets.dataset import Sample
from skyspeck.tracking.flight import Camera, Ground
from skyspeck.tracking.replay import frames_seen


def still(path, size, box):
    Image.fromarray(scene(*size, [box])).save(path)
    return Sample(path, *size, np.array([box], float), np.zeros(1, int), np.zeros(1, bool), np.zeros((0, 4)))


@pytest.mark.parametrize(
    ("turn", "zoom", "within"), [(0, 1, 0.01), (90, 1, 0.01), (0, 0.5, 0.6), (180, 1.5, 1)]
)
def test_labels_lie_on_their_objects_across_stills_of_different_sizes(tmp_path, turn, zoom, within):
    first = still(tmp_path / "a.png", (320, 200), (140, 160, 170, 180))
    ground = Ground([first, still(tmp_path / "b.png", (640, 480), (300, 40, 340, 100))])
    camera = Camera((256, 192), 160, 200, turn, zoom)
    found = skyspeck.Detector(BlobRunner(), scale=1)(ground.photograph(camera))
    assert_boxes(found, camera.sees(ground.boxes), within)


@pytest.mark.parametrize(
    ("latency", "seen"),
    [(0.001, range(12)), (1 / 30, range(12)), (0.05, [0, 1, 3, 4, 6, 7, 9, 10]), (0.2, [0, 6]), (9, [0])],
)
def test_a_slow_detector_skips_to_the_newest_frame(latency, seen):
    assert list(frames_seen(12, 30, latency)) == list(seen)
