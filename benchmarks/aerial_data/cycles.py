"""Bicycles, motorbikes and three-wheelers, each drawn at random, and often with a rider."""

import numpy as np
from parts import TYRE, grey, lamps, livery, paint, tray, wheels, windows
from people import seated
from solids import Thing, about, block, circle, rods

RIDDEN = 0.5


def _wheel(x, y, radius, thickness):
    rim = circle(8) * (radius - thickness / 2) + (x, radius)
    return rods(np.insert(rim, 1, y, axis=1), thickness, TYRE)


def _rider(seat, x, rng):
    return seated(seat, rng, x) if rng.random() < RIDDEN else None


def _handlebar(x, z):
    return block(about(0.05, x), about(0.6), (z, z + 0.04), TYRE)


def bicycle(rng):
    frame = [(-0.55, 0, 0.32), (-0.1, 0, 0.28), (0.38, 0, 0.8), (0.55, 0, 0.32), (0.32, 0, 1)]
    post, colour = [(-0.1, 0, 0.28), (-0.27, 0, 0.85), (-0.55, 0, 0.32)], paint(rng, 0.1)
    blocks = [
        *(part for x in (-0.55, 0.55) for part in _wheel(x, 0, 0.33, 0.05)),
        *(part for path in (frame, post) for part in rods(path, 0.05, colour)),
        block(about(0.26, -0.27), about(0.16), (0.85, 0.9), TYRE, rounding=0.05),
        _handlebar(0.32, 1),
    ]
    return Thing(blocks, "bicycle", _rider(0.88, -0.25, rng))


def motor(rng):
    colour, (back, front) = paint(rng, 0.2), about(rng.uniform(1.6, 2))
    shield = block((front - 0.6, front - 0.15), about(0.42), (0.3, 1), colour, None, (0, 0.25, 0.06), 0.1)
    blocks = [
        *(part for x in (back + 0.25, front - 0.25) for part in _wheel(x, 0, 0.24, 0.12)),
        block((-0.2, front - 0.5), about(0.38), (0.2, 0.3), grey(rng, 20, 70)),
        block((back + 0.1, 0.1), about(0.36), (0.35, 0.68), colour, rounding=0.1),
        block((back + 0.2, 0.05), about(0.3), (0.68, 0.78), grey(rng, 15, 60), rounding=0.08),
        shield,
        _handlebar(front - 0.55, 1),
    ]
    if rng.random() < 0.4:
        blocks.append(block(about(0.36, back + 0.15), about(0.4), (0.8, 1.08), paint(rng, 0.1), rounding=0.1))
    return Thing(blocks, "motor", _rider(0.8, -0.15, rng))


def tricycle(rng):
    """With an open bed, an awning over it, or a closed cabin."""
    (back, front), width, colour = about(rng.uniform(2.3, 3.2)), rng.uniform(0.9, 1.3), paint(rng, 0.1)
    ys, kind = about(width), rng.choice(["open", "awning", "cabin"], p=[0.5, 0.25, 0.25])
    blocks = [part for y in ys for part in _wheel(back + 0.55, 0.9 * y, 0.26, 0.1)]
    blocks += _wheel(front - 0.25, 0, 0.25, 0.09)
    if kind == "cabin":
        xs, roof = (back, front - 0.2), rng.choice([colour, paint(rng)])
        body = lamps(livery(block(xs, ys, (0.25, 1), colour, rounding=0.2), rng), (0.4, 0.6), rng)
        cabin = windows(block(xs, ys, (1, 1.7), colour, roof, (0.05, 0.4, 0.08), 0.15), 2, rng)
        return Thing([*blocks, wheels(body, 0.48, (0.2,), rng), cabin], "awning-tricycle")
    blocks += [
        block((0, front - 0.3), about(0.5), (0.25, 0.4), colour),
        *tray((back, 0.15), ys, (0.5, 0.9), colour, rng),
        block(about(0.22, front - 0.45), about(rng.uniform(0.15, 0.5)), (0.4, 1.05), colour, rounding=0.08),
        _handlebar(front - 0.55, 1.05),
    ]
    if kind == "open":
        return Thing(blocks, "tricycle", _rider(0.85, 0.3, rng))
    cover, xs = rng.choice([colour, paint(rng)]), (back, front - rng.uniform(0.25, 0.6))
    blocks += [part for x in xs for y in ys for part in rods([(x, y, 0.9), (x, y, 1.65)], 0.04, TYRE)]
    if rng.random() < 0.6:
        blocks.append(livery(block((back, 0.15), ys, (0.9, 1.62), cover), rng))
    blocks.append(block(xs, ys, (1.62, 1.74), cover, slopes=(0.1, 0.1, 0.12), rounding=0.1))
    return Thing(blocks, "awning-tricycle")
