"""What might be taken for a vehicle or a person, each drawn at random."""

import numpy as np
from parts import fittings, glass, grey, paint, ribs
from solids import Thing, about, block, turn

STONE_OR_LEAF = [[1, 0.97, 0.92], [1, 0.87, 0.8], [0.45, 0.6, 0.3]]
LEAVES = [[0.6, 0.85, 0.35], [0.3, 0.6, 0.3], [1, 0.85, 0.35], [1, 0.6, 0.3]]  # or soil, in any season


def building(rng):
    length, width, height = rng.uniform(3, 22), rng.uniform(3.2, 11), rng.uniform(2.2, 5)
    xs, ys, walls, roof = about(length), about(width), paint(rng), paint(rng, 0.2)
    blocks = [block(xs, ys, (0, height), walls, roof)]
    if rng.random() < 0.55:
        hip = rng.choice([0, min(length, width) / 2.1])
        eaves = (height, height + width * rng.uniform(0.1, 0.4))
        return Thing([*blocks, block(xs, ys, eaves, roof, slopes=(hip, hip, width / 2.02))])
    if rng.random() < 0.5:
        blocks += ribs(xs, width, height, roof, rng)
    return Thing(blocks + fittings(xs, 2.5, height, rng.integers(5), roof, rng))


def sheds(rng):
    """Lean-tos and tin roofs built against each other, patched and rusty."""
    tin, blocks, x = paint(rng, 0.4), [], 0.0
    for _ in range(rng.integers(1, 5)):
        length, width, height = rng.uniform(2.5, 10), rng.uniform(2.8, 6), rng.uniform(2, 4)
        xs, ys = (x, x + length), about(width, rng.normal(0, 0.6))
        roof = rng.choice([tin * rng.uniform(0.7, 1.1), paint(rng), grey(rng, 80, 150) * (1.2, 0.85, 0.65)])
        blocks.append(block(xs, ys, (0, height), roof * 0.7, roof))
        for _ in range(rng.integers(7)):
            sheet = about(rng.uniform(0.3, 1.2), rng.uniform(xs[0] + 0.6, xs[1] - 0.6))
            span = np.sort([rng.choice(ys), rng.uniform(*ys)])
            blocks.append(block(sheet, span, (height, height + 0.01), roof * rng.uniform(0.6, 1.2)))
        x += length
    return Thing(blocks).moved(np.eye(3), [-x / 2, 0, 0])


def lattice(rng):
    """A truss, a gantry or scaffolding."""
    bay, steel, height = rng.uniform(2, 5), paint(rng, 0.6), rng.uniform(2, 5)
    xs = (np.arange(count := rng.integers(3, 8)) - (count - 1) / 2) * bay

    def beam(length, angle, x, y):
        bar = block(about(length), about(bay / 12), (height, height + 0.2), steel)
        return Thing([bar]).moved(turn(angle), [x, y, 0]).blocks[0]

    deck = block(about(count * bay), about(bay), (0, 0.3), grey(rng, 40, 150))
    braces = [beam(1.41 * bay, side * np.pi / 4, x, 0) for x in xs for side in (1, -1)]
    return Thing([deck, *braces, *(beam(count * bay, 0, 0, y) for y in about(bay))])


def crossing(metres, rng):
    """Its stripes lie flat, and are drawn as large, in pixels of these `metres`, as a bus often is."""
    length, ink = metres * rng.uniform(30, 95), grey(rng, 200, 270)
    width = length / rng.uniform(4, 8)
    ys = (np.arange(count := rng.integers(4, 9)) - (count - 1) / 2) * width * rng.uniform(1.6, 2.4)
    return Thing([block(about(length), about(width, y), (0, 0.002), ink) for y in ys])


def panel(rng):
    """A solar panel, a planter, a bench or a stack of goods."""
    xs, ys = about(rng.uniform(1.2, 7)), about(rng.uniform(0.6, 2.6))
    height, top = (
        rng.uniform(0.2, 1.2),
        rng.choice([glass(rng), paint(rng), grey(rng, 50, 90) * (1, 1.3, 0.6)]),
    )
    face = block((xs[0] + 0.1, xs[1] - 0.1), (ys[0] + 0.1, ys[1] - 0.1), (height, height + 0.01), top)
    return Thing([block(xs, ys, (0, height), grey(rng, 90, 230)), face])


def island(rng):
    """A kerbed bed among parked vehicles, and as large as one."""
    length, width, kerb = rng.uniform(3.5, 6.5), rng.uniform(1.6, 3), rng.uniform(0.15, 0.6)
    rounding, soil = rng.uniform(0.1, 0.7), grey(rng, 80, 170) * rng.choice(LEAVES, p=[0.6, 0.1, 0.15, 0.15])
    blocks = [
        block(about(length), about(width), (0, 0.12), grey(rng, 140, 235), rounding=rounding),
        block(about(length - kerb), about(width - kerb), (0.12, 0.13), soil, rounding=rounding),
    ]
    count = rng.integers(5)
    for x in (np.arange(count) - (count - 1) / 2) * length / max(count, 1):
        radius, leaf = rng.uniform(0.4, 0.9), grey(rng, 70, 210) * rng.choice(LEAVES, p=[0.5, 0.3, 0.1, 0.1])
        for height in np.sort(rng.uniform(0.3, 1.6, 14)) * radius:
            xs, ys = (about(radius * 0.8, at + rng.uniform(-0.6, 0.6) * radius) for at in (x, 0))
            blocks.append(
                block(xs, ys, (height / 2, height), leaf * rng.uniform(0.6, 1.2), rounding=radius / 4)
            )
    return Thing(blocks)


def boulder(rng):
    """Or a shrub, by its colour."""
    size, colour = rng.uniform(0.3, 1.4), grey(rng, 70, 230) * rng.choice(STONE_OR_LEAF)
    lumps = []
    for height in np.sort(rng.uniform(0.3, 1.1, 4)) * size:
        xs, ys = (about(size * rng.uniform(0.6, 1), size * rng.uniform(-0.2, 0.2)) for _ in range(2))
        lump = block(xs, ys, (0, height), colour * rng.uniform(0.8, 1.1), None, (size / 5,) * 3, size / 4)
        lumps += Thing([lump]).moved(turn(rng.uniform(0, np.pi)), 0).blocks
    return Thing(lumps)
