import pytest
from support.labelled import dataset_of, sample_of

from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.view import choose_view


@pytest.mark.parametrize(
    ("small", "median", "large", "scale"),
    [
        (8, 20, 300, 1),
        (8, 48, 300, 1),
        (8, 16, 40, 1.5),
        (3, 6, 12, 2),
        (100, 192, 400, 0.25),
        (80, 96, 880, 0.25),  # the large objects decide
        (20, 192, 400, 0.5),  # the small ones do
        (4, 192, 1600, 0.25),  # they cannot be saved
        (30, 50, 90, 1),  # not worth resizing
    ],
)
def test_scale(small, median, large, scale):
    boxes = [(0, 0, size, size) for size in [small] * 10 + [median] * 20 + [large] * 10]
    view = choose_view(dataset_of(sample_of(boxes)))
    assert (view.scale, view.frame_size) == (scale, 2000 * scale)
    assert view.object_sizes == (small * scale, median * scale, large * scale)


def test_images_without_objects():
    assert choose_view(dataset_of(sample_of([]))).scale == 1


def test_visdrone_is_left_as_it_is(real_data):
    view = choose_view(load_dataset(real_data / "visdrone"))
    assert (view.scale, view.frame_size) == (1, 1400)
