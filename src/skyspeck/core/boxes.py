"""Arithmetic on pixel `xyxy` boxes, for NumPy arrays and torch tensors alike.

Boxes are `[..., 4]`. Functions of two sets broadcast: `iou(a[:, None], b[None])` gives every pair.
"""

from typing import Any

EPSILON = 1e-9


def sizes[Array: Any](boxes: Array) -> Array:
    """Width and height, `[..., 2]`."""
    return boxes[..., 2:] - boxes[..., :2]


def centres[Array: Any](boxes: Array) -> Array:
    """Centre x and y, `[..., 2]`."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def area[Array: Any](boxes: Array) -> Array:
    """Area, zero for an inverted box."""
    return (boxes[..., 2] - boxes[..., 0]).clip(min=0) * (boxes[..., 3] - boxes[..., 1]).clip(min=0)


def object_sizes[Array: Any](boxes: Array) -> Array:
    """An object's size, here and in every report, is the square root of its box's area."""
    return area(boxes) ** 0.5


def intersection[Array: Any](a: Array, b: Array) -> Array:
    """Area that `a` and `b` share."""
    width = a[..., 2].clip(max=b[..., 2]) - a[..., 0].clip(min=b[..., 0])
    height = a[..., 3].clip(max=b[..., 3]) - a[..., 1].clip(min=b[..., 1])
    return width.clip(min=0) * height.clip(min=0)


def iou[Array: Any](a: Array, b: Array) -> Array:
    """Intersection over union, zero where both boxes are empty."""
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared).clip(min=EPSILON)


def coverage[Array: Any](a: Array, b: Array) -> Array:
    """The share of `a` that lies inside `b`."""
    return intersection(a, b) / area(a).clip(min=EPSILON)
