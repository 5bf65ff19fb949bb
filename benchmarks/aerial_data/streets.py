"""Rendered traffic among the real objects of a labelled street, at their size and in their light."""

import numpy as np
from camera import Camera
from cycles import bicycle, motor, tricycle
from parts import pick
from people import person
from solids import turn
from vehicles import bus, car, truck, van

from skyspeck.core.boxes import centres, coverage, object_sizes, sizes

TRAFFIC = {car: 10, van: 16, truck: 18, bus: 7, tricycle: 20, motor: 10, bicycle: 8, person: 11}
ATTEMPTS = 45
# The usual square root of a box's area, in metres.
YARDSTICKS = {"car": 3.0, "van": 3.2, "pedestrian": 0.95, "motor": 1.3}
TILT_BY_SHAPE = ((1.1, 2.3), (12, 58))  # a pedestrian's height over width, and the camera's degrees
MOST_OVERLAP = 0.15
DAYLIGHT = 125  # the level that a fifth of a well-lit picture exceeds


def street(pixels, boxes, labels, rng):
    """The picture with more objects in it, and the boxes and labels of all. Some must be a yardstick."""
    known = np.isin(labels, list(YARDSTICKS))
    anchors = boxes[known]
    metres = np.array([YARDSTICKS[label] for label in np.array(labels)[known]]) / object_sizes(anchors)
    camera = _camera(pixels, np.median(metres), boxes[np.equal(labels, "pedestrian")], rng)
    things, taken, road = [], boxes, rng.uniform(0, np.pi)
    for anchor in anchors[rng.integers(len(anchors), size=ATTEMPTS)]:
        pixel = centres(anchor) + rng.normal(0, 5 / camera.metres, 2) * (1, np.cos(camera.tilt))
        # Under perspective, things are as large as the others on their row.
        gain = camera.metres / np.median(metres[np.argsort(np.abs(centres(anchors)[:, 1] - pixel[1]))[:5]])
        heading = road + rng.integers(4) * np.pi / 2 + rng.normal(0, 0.3)
        thing = pick(TRAFFIC, rng)(rng).moved(gain * turn(heading), camera.place_at(pixel))
        box = camera.box(thing)
        if max(coverage(taken, box).max(), coverage(box, taken).max()) < MOST_OVERLAP:
            things.append(thing)
            taken = np.vstack([taken, box])
    picture, new_boxes, new_labels = camera.photograph(pixels, [], things, rng)
    return picture, np.vstack([boxes, new_boxes]), [*labels, *new_labels]


def _camera(pixels, metres, pedestrians, rng):
    width, height = sizes(pedestrians).T
    tilt = np.interp(np.median(height / width), *TILT_BY_SHAPE) if len(width) else 45
    camera = Camera.over(pixels, metres, abs(tilt + rng.normal(0, 6)), rng.random() < 0.3, rng)
    colours = pixels[::4, ::4].reshape(-1, 3)
    light = (np.percentile(colours, 80, axis=0) / DAYLIGHT).clip(0.25, 1.1) ** 0.6
    return camera._replace(light=light, haze=0.8 * np.percentile(colours, 1, axis=0))
