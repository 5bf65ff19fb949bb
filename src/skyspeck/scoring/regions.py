"""VisDrone's rule for ignored regions, to the pixel as its toolkit has it."""

import numpy as np

from skyspeck.datasets.dataset import Sample


def masked(boxes: np.ndarray, sample: Sample) -> np.ndarray:
    """Which boxes have half or more of their pixels in the union of the ignored regions, `[N]`.

    The toolkit paints a mask as large as the image. The same sums come from the coarse grid that the regions'
    own edges make, at a cost that does not depend on the image's size.
    """
    if not len(sample.ignored) or not len(boxes):
        return np.zeros(len(boxes), bool)
    limit = (sample.width, sample.height)
    corner, size = _whole_pixels(sample.ignored)
    # The toolkit counts from 1 and paints both ends.
    starts, ends = np.minimum(corner - 1, limit), np.minimum(corner + size, limit)
    xs, ys = (np.unique([starts[:, axis], ends[:, axis]]) for axis in (0, 1))
    sums = np.zeros((len(ys) + 1, len(xs) + 1))  # of the painted pixels above and left of each crossing
    for (x1, y1), (x2, y2) in zip(starts, ends, strict=True):
        sums[slice(*ys.searchsorted((y1, y2)) + 1), slice(*xs.searchsorted((x1, x2)) + 1)] = 1
    sums[1:-1] *= np.diff(ys)[:, None]
    sums[:, 1:-1] *= np.diff(xs)
    sums.cumsum(axis=0, out=sums).cumsum(axis=1, out=sums)

    corner, size = _whole_pixels(boxes)
    (columns, across), (rows, down) = (
        _between_edges(edges, corner[:, axis], size[:, axis]) for axis, edges in enumerate((xs, ys))
    )
    inside = np.einsum("nr,nrc,nc->n", down, sums[rows[:, :, None], columns[:, None]], across)
    return inside.round() >= size.prod(axis=1) / 2


def _between_edges(edges: np.ndarray, start: np.ndarray, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Four edges and their weights, each `[N, 4]`, that give a running sum's rise over each span.

    Between two edges such a sum is linear, so interpolating it is exact.
    """
    places, shares = np.divmod(np.interp([start, start + length], edges, np.arange(len(edges))), 1)
    weights = [shares[0] - 1, -shares[0], 1 - shares[1], shares[1]]
    return places.repeat(2, axis=0).T.astype(int) + np.array([0, 1, 0, 1]), np.transpose(weights)


def _whole_pixels(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Corner and size, rounded half up and at least 1."""
    # A width that a file gave as 12.5 must not come back from xyxy as 12.4999.
    size = (boxes[:, 2:] - boxes[:, :2]).round(9)
    return np.floor(boxes[:, :2] + 0.5).clip(min=1), np.floor(size + 0.5).clip(min=1)
