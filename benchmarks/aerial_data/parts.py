"""Colours and small parts that rendered things share."""

import colorsys

import numpy as np
from solids import about, block

TYRE = (22, 22, 24)


def grey(rng, low, high):
    return rng.uniform(low, high) * rng.uniform(0.96, 1.04, 3)


def paint(rng, white=0.35):
    if rng.random() < white:
        return grey(rng, 205, 275)  # over 255, it burns out
    if rng.random() < 0.4:
        return grey(rng, 20, 190)
    return 255 * np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.25, 0.9), rng.uniform(0.35, 1)))


def glass(rng):
    return grey(rng, 12, 70) * (0.9, 1, 1.15)


def wheels(length, width, size):
    return [block(about(size, x * length), about(width - 0.04), (0, size), TYRE) for x in (-0.3, 0.32)]


def fittings(xs, width, height, count, colour, rng):
    """Hatches, vents and air conditioners on a roof."""
    shade = colour * rng.uniform(0.6, 1.15) if rng.random() < 0.6 else grey(rng, 60, 260)
    return [
        block(
            about(rng.uniform(0.4, 0.8) * rng.choice([1, 1, 1, 3]), x + rng.uniform(-0.3, 0.3)),
            about(width * rng.uniform(0.22, 0.6)),
            (height, height + rng.uniform(0.04, 0.22)),
            shade,
        )
        for x in np.linspace(*xs, count + 2)[1:-1]
    ]


def ribs(xs, width, height, colour, rng):
    shade = colour * rng.uniform(0.7, 0.97)
    places = np.arange(xs[0] + 0.3, xs[1] - 0.2, rng.uniform(0.45, 1.6))
    return [block(about(0.07, x), about(width), (height, height + 0.01), shade) for x in places]
