"""Vehicles and people, each drawn at random, heading along x."""

import numpy as np
from parts import TYRE, fittings, glass, grey, paint, ribs, wheels
from solids import Thing, about, block


def car(rng):
    length, width, colour, panes = rng.uniform(3.7, 5.0), rng.uniform(1.7, 1.9), paint(rng, 0.3), glass(rng)
    back, front = about(length)
    boot, bonnet = rng.choice([0.12, rng.uniform(0.4, 0.7)]), rng.uniform(0.85, 1.25)
    slopes = (0.3 + 0.7 * boot, rng.uniform(0.6, 0.9), rng.uniform(0.14, 0.24))
    roof = panes if rng.random() < 0.08 else colour
    blocks = [
        *wheels(length, width, 0.62),
        block((back, front), about(width), (0.25, 0.7), colour, rounding=0.35),
        block((back, front), about(width), (0.7, 0.92), colour, slopes=(0.1, 0.2, 0.06), rounding=0.35),
        block((back + boot, front - bonnet), about(width - 0.18), (0.92, 1.45), panes, roof, slopes, 0.14),
    ]
    if rng.random() < 0.3:
        sunroof = front - bonnet - slopes[1] - 0.45
        blocks.append(block(about(rng.uniform(0.4, 0.7), sunroof), about(0.8), (1.45, 1.46), panes))
    return Thing(blocks, "car")


def van(rng):
    length, width, colour = rng.uniform(4.3, 5.8), rng.uniform(1.75, 2.0), paint(rng, 0.6)
    (back, front), height, bonnet = about(length), rng.uniform(1.85, 2.4), rng.uniform(0.3, 0.75)
    cabin = (back + 0.03, front - bonnet)
    blocks = [
        *wheels(length, width, 0.66),
        block((back, front), about(width), (0.3, 1.15), colour, slopes=(0, 0.12, 0.03), rounding=0.22),
        block(cabin, about(width - 0.08), (1.15, height), glass(rng), colour, (0.12, 0.62, 0.1), 0.12),
    ]
    if rng.random() < 0.5:
        blocks += ribs((back + 0.2, cabin[1] - 1), width - 0.6, height, colour, rng)
    return Thing(blocks, "van")


def bus(rng):
    length, width, colour = rng.uniform(6.5, 13), rng.uniform(2.25, 2.55), paint(rng, 0.3)
    (back, front), height, roof = about(length), rng.uniform(2.7, 3.3), colour
    if rng.random() < 0.5:
        roof = paint(rng, 0.85)
    bonnet = rng.uniform(0.7, 1.4) * (rng.random() < 0.4)
    rake, arch, rounding = rng.uniform(0.1, 0.55), rng.uniform(0.08, 0.5), rng.uniform(0.1, 0.45)
    body, top = (back, front - bonnet), (back, front - bonnet - rake)
    blocks = [
        *wheels(length, width, 1.0),
        block((0, front), about(width - 0.4), (0.5, 1.45), colour, slopes=(0, 0.15, 0.1), rounding=0.3),
        block(body, about(width), (0.45, 1.6), colour, rounding=rounding),
        block(body, about(width), (1.6, height - 0.5), glass(rng), None, (0, rake, 0.02), rounding),
        block(top, about(width), (height - 0.5, height - 0.2), colour, rounding=rounding),
        block(top, about(width), (height - 0.2, height), roof, None, (arch, arch, arch), rounding),
    ]
    if rng.random() < 0.25:
        blocks += ribs(top, width - 2 * arch, height, roof, rng)
    return Thing(blocks + fittings(top, width, height, rng.integers(4), roof, rng), "bus")


def truck(rng):
    length, colour, load = rng.uniform(5, 9) * rng.choice([1, 1, 1.8]), paint(rng), paint(rng, 0.45)
    (back, front), width = about(length), min(1.6 + length / 10, 2.55)
    cab, bonnet, height = rng.uniform(1.5, 2.2), rng.choice([0.05, 0.05, 1.0]), rng.uniform(2, 2.9)
    bed, cabin = (back, front - bonnet - cab - rng.uniform(0.1, 0.7)), (front - bonnet - cab, front - bonnet)
    blocks = [
        *wheels(length, width, 0.95),
        block((back, front - 0.3), about(1.3), (0.5, 1.0), grey(rng, 15, 60)),
        block((cabin[0], front), about(width - 0.2), (0.5, 1.4), colour, rounding=0.2),
        block(cabin, about(width - 0.2), (1.4, height), glass(rng), colour, (0, 0.35, 0.08), 0.12),
    ]
    closed = rng.random() < 0.6
    deck = rng.uniform(2.6, 3.9) if closed else rng.uniform(1.2, 2.4)
    blocks.append(block(bed, about(width), (1.0, deck), load))
    if not closed:
        floor = (bed[0] + 0.12, bed[1] - 0.12)
        blocks.append(block(floor, about(width - 0.24), (deck, deck + 0.01), paint(rng, 0) * 0.6))
        blocks += fittings(bed, width, deck, rng.integers(4), paint(rng), rng)
    elif rng.random() < 0.4:
        blocks += ribs(bed, width, deck, load, rng)
    return Thing(blocks, "truck")


def motor(rng):
    colour, (back, front) = paint(rng, 0.2), about(rng.uniform(1.6, 2))
    blocks = [
        *(block(about(0.48, x), about(0.11), (0, 0.48), TYRE) for x in (back + 0.25, front - 0.25)),
        block((back + 0.1, 0.1), about(0.38), (0.35, 0.7), colour, rounding=0.1),
        block((back + 0.2, 0.05), about(0.3), (0.7, 0.8), grey(rng, 15, 60), rounding=0.08),
        block(
            (front - 0.6, front - 0.15), about(0.42), (0.3, 1), colour, slopes=(0, 0.25, 0.06), rounding=0.1
        ),
        block(about(0.08, front - 0.55), about(0.68), (1, 1.07), TYRE),
    ]
    if rng.random() < 0.4:
        blocks.append(block(about(0.38, back + 0.15), about(0.4), (0.8, 1.08), paint(rng, 0.1), rounding=0.1))
    return Thing(blocks, "motor")


def tricycle(rng):
    (back, front), width, colour = about(rng.uniform(2.3, 3.2)), rng.uniform(0.95, 1.3), paint(rng, 0.1)
    blocks = [
        block(about(0.5, back + 0.6), about(width), (0, 0.5), TYRE),
        block(about(0.5, front - 0.25), about(0.12), (0, 0.5), TYRE),
        block((0, front - 0.3), about(0.6), (0.25, 0.45), colour),
        block((back, 0.15), about(width), (0.45, 0.9), colour),
        block((back + 0.06, 0.09), about(width - 0.12), (0.9, 0.91), paint(rng, 0.1) * 0.6),
        block(about(0.3, front - 0.5), about(0.5), (0.45, 1.1), colour, rounding=0.1),
    ]
    if rng.random() < 0.5:
        return Thing(blocks, "tricycle")
    cover, roof = rng.choice([colour, paint(rng)]), (back, front - rng.uniform(0.25, 0.6))
    blocks += [
        block((back, rng.uniform(-0.3, 0.4)), about(width), (0.9, 1.6), rng.choice([cover, glass(rng)])),
        block(roof, about(width), (1.6, 1.72), cover, slopes=(0.1, 0.1, 0.12), rounding=0.15),
    ]
    return Thing(blocks, "awning-tricycle")


def person(rng):
    shirt, stride = paint(rng, 0.2), rng.uniform(0, 0.3)
    trousers = grey(rng, 15, 80) if rng.random() < 0.7 else paint(rng, 0.1)
    skin = np.array([225, 175, 145]) * rng.uniform(0.4, 1)
    hair, sleeves = grey(rng, 10, 55) if rng.random() < 0.8 else paint(rng), rng.choice([shirt, skin])

    def limb(side, reach, zs, thickness, colour):
        part = block(about(thickness), about(thickness, side), zs, colour, rounding=0.04)
        part.rings[0, :, 0] += reach
        return part

    blocks = [
        *(limb(0.1 * side, stride * side, (0, 0.88), 0.16, trousers) for side in (1, -1)),
        *(limb(0.25 * side, -0.7 * stride * side, (0.8, 1.42), 0.1, sleeves) for side in (1, -1)),
        block(about(0.27), about(0.42), (0.85, 1.38), shirt, rounding=0.08),
        block(about(0.27), about(0.52), (1.38, 1.48), shirt, slopes=(0.04, 0.04, 0.1), rounding=0.08),
        block(about(0.2, 0.02), about(0.17), (1.48, 1.62), skin, rounding=0.06),
        block(about(0.22, 0.02), about(0.19), (1.62, 1.73), hair, slopes=(0.04,) * 3, rounding=0.06),
    ]
    return Thing(blocks, "pedestrian").moved(np.eye(3) * rng.uniform(0.85, 1.1), 0)
