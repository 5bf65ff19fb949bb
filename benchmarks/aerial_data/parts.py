"""Colours and small parts that rendered things share."""

import colorsys
from itertools import pairwise

import numpy as np
from solids import BACK, FRONT, RIGHT, TOP, Mark, about, block, circle, on_both_sides, patch

TYRE = np.array([22, 22, 24])
SKY = np.array([0.85, 1, 1.15])


def pick(weights, rng):
    """One of a dict's keys, as likely as its value."""
    return rng.choice(list(weights), p=np.divide(list(weights.values()), sum(weights.values())))


def grey(rng, low, high):
    return rng.uniform(low, high) * rng.uniform(0.96, 1.04, 3)


def paint(rng, white=0.35):
    if rng.random() < white:
        return grey(rng, 205, 275)  # over 255, it burns out
    if rng.random() < 0.4:
        return grey(rng, 20, 190)
    hue = rng.choice([rng.random(), rng.normal(0, 0.03), rng.normal(0.58, 0.05)]) % 1  # mostly red or blue
    return 255 * np.array(colorsys.hsv_to_rgb(hue, rng.uniform(0.25, 0.9), rng.uniform(0.3, 0.95)))


def glass(rng):
    return grey(rng, 12, 70) * SKY


def wheels(body, size, places, rng):
    """`body` with round wheels on its sides, at these shares of its length."""
    (base, top), hub = body.rings, grey(rng, 40, 190)
    extent = np.array([np.linalg.norm(base[RIGHT + 1] - base[RIGHT]), top[0, 2] - base[0, 2]])
    for place in places:
        centre = (place, (size / 2 - base[0, 2]) / extent[1])
        for radius, colour in ((0.55 * size, TYRE), (0.28 * size, hub)):
            body = body.marked(*on_both_sides(Mark(RIGHT, centre + circle(10) * radius / extent, colour)))
    return body


def lamps(body, up, rng):
    """`body` with lamps at both ends and a grille, within the heights `up`."""
    ends = ((FRONT, grey(rng, 150, 260)), (BACK, (rng.uniform(90, 200), 25, 25)))
    marks = [
        patch(face, along, up, colour) for face, colour in ends for along in ((-0.08, 0.17), (0.83, 1.08))
    ]
    return body.marked(*marks, patch(FRONT, (0.25, 0.75), (up[0] - 0.2, up[1] - 0.05), grey(rng, 15, 70)))


def windows(cabin, count, rng, start=0.03, up=(0.06, 0.86)):
    """`cabin` with glass at both ends, and `count` panes from `start` along each side."""
    panes, edges, pillar = glass(rng), np.linspace(start, 0.99, count + 1), rng.uniform(0.03, 0.12) / count
    sides = [patch(RIGHT, (a + pillar, b), up, panes) for a, b in pairwise(edges)]
    return cabin.marked(
        *(mark for side in sides for mark in on_both_sides(side)),
        patch(FRONT, (-0.03, 1.03), (0, 0.97), panes + rng.uniform(0, 70) * SKY),
        patch(BACK, (0.02, 0.98), (0.12, 0.92), panes + rng.uniform(0, 40) * SKY),
    )


def livery(body, rng):
    """`body` with a few stripes or signs on its sides."""
    for _ in range(rng.integers(4)):
        along = (0, 1) if rng.random() < 0.5 else np.sort(rng.random(2))
        up = np.clip(about(rng.uniform(0.08, 0.5), rng.random()), 0, 1)
        body = body.marked(*on_both_sides(patch(RIGHT, along, up, paint(rng, 0.2))))
    return body


def load(xs, ys, floor, count, rng):
    """Boxes, sacks and scrap."""
    colour = paint(rng, 0.1)
    return [
        block(
            about(0.3 * np.ptp(ys), rng.uniform(*xs) * 0.8 + np.mean(xs) * 0.2),
            about(0.35 * np.ptp(ys), 0.6 * rng.uniform(*ys)),
            (floor, floor + height),
            rng.choice([colour * rng.uniform(0.6, 1.2), paint(rng, 0.2)]),
            rounding=0.08,
        )
        for height in np.sort(rng.uniform(0.05, 0.5, count))
    ]


def tray(xs, ys, zs, colour, rng):
    """An open bed, whose inside is painted on its top, and what lies in it."""
    inside = patch(
        TOP, (0.03, 0.97), (0.06, 0.94), rng.choice([colour, grey(rng, 50, 160)]) * rng.uniform(0.35, 0.8)
    )
    places = np.linspace(0, 1, rng.integers(2, 12))
    posts = [
        mark for u in places for mark in on_both_sides(patch(RIGHT, about(0.015, u), (0, 1), colour * 0.6))
    ]
    count = rng.choice([0, rng.integers(2, 14)])
    return [block(xs, ys, zs, colour).marked(inside, *posts), *load(xs, ys, zs[1], count, rng)]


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
