import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.core.boxes import coverage, iou

boxes = st.tuples(*[st.integers(0, 10)] * 4).map(lambda b: np.array([b[0], b[1], b[0] + b[2], b[1] + b[3]]))


def mask(box):
    pixels = np.zeros((20, 20), bool)
    pixels[box[1] : box[3], box[0] : box[2]] = True
    return pixels


@given(boxes, boxes, st.sampled_from([np.asarray, torch.tensor]))
def test_overlap_is_a_count_of_pixels_in_numpy_and_torch(a, b, array):
    shared, first, second = (mask(a) & mask(b)).sum(), array(a * 1.0), array(b * 1.0)
    assert float(iou(first, second)) == pytest.approx(shared / max((mask(a) | mask(b)).sum(), 1))
    assert float(coverage(first, second)) == pytest.approx(shared / max(mask(a).sum(), 1))
