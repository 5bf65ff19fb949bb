"""The layout of the scene: a car park between a street and a lake."""

import math
from dataclasses import dataclass

import numpy as np

from skyspeck.output.render.ground import Ground
from skyspeck.output.render.props import Prop
from skyspeck.output.render.trees import tree
from skyspeck.output.render.vehicles import vehicle

BAY_WIDTH, BAY_DEPTH, AISLE = 2.5, 5.2, 6.4  # metres
ROW = 2 * BAY_DEPTH + AISLE  # two ranks of bays, and the aisle that they share
BAYS_A_BLOCK = 12  # the last of each is an island
OCCUPIED = 0.72
SURROUNDINGS = 17.0  # metres south of the car park that the street takes

TARMAC, STREET, KERB, LINE = (130, 130, 132), (104, 106, 111), (190, 186, 176), (226, 226, 220)
PAVEMENT, PATH, CYCLE_LANE = (172, 164, 152), (200, 182, 148), (160, 98, 86)
SAND, SHALLOWS, DEEP = np.array([(212, 196, 160), (104, 164, 150), (30, 92, 112)])


@dataclass(frozen=True, eq=False)
class Scene:
    ground: Ground
    picture: np.ndarray  # the ground, finished
    props: list[Prop]  # in the order to draw them


def build_scene(rng: np.random.Generator, filled: np.ndarray, extent: np.ndarray, detail: float) -> Scene:
    """`extent` metres of ground at `detail` pixels a metre, with vehicles in the middle `filled` metres."""
    ground = Ground(extent, detail)
    bays = max(2, int((filled[0] - 2 * AISLE) / BAY_WIDTH))
    rows = max(1, int((filled[1] - SURROUNDINGS) / ROW))
    width, depth = bays * BAY_WIDTH + 2 * AISLE, rows * ROW
    traffic = _street(rng, ground, -depth / 2 - 10, extent[0], width)
    shore = _lakeside(rng, ground, depth / 2 + 5.5, extent)
    parked, islands = _car_park(rng, ground, bays, rows)

    verge = [(x, -depth / 2 - 2.4, 1.5) for x in np.arange(-width / 2 + AISLE + 4, width / 2 - AISLE, 8.5)]
    woods = [
        (x, y, radius)
        for x, y, radius in rng.uniform([*-extent / 2, 1.6], [*extent / 2, 4.2], (int(extent.prod() / 45), 3))
        if y < -depth / 2 - SURROUNDINGS - 2 * radius
        or (abs(x) > width / 2 + 2.2 * radius and -depth / 2 < y < depth / 2)
    ]
    plants = sorted([*islands, *verge, *shore, *woods], key=lambda plant: plant[2])
    fine = 1.5 * detail
    props = [vehicle(rng, np.array([x, y]), heading, fine) for x, y, heading in parked + traffic]
    props += [tree(rng, np.array([x, y]), radius * rng.uniform(0.85, 1.1), fine) for x, y, radius in plants]
    return Scene(ground, ground.finish(rng, props), props)


Spots = list[tuple[float, float, float]]  # east, north, and a vehicle's heading or a tree's radius


def _car_park(rng: np.random.Generator, ground: Ground, bays: int, rows: int) -> tuple[Spots, Spots]:
    width, depth = bays * BAY_WIDTH + 2 * AISLE, rows * ROW
    for margin, colour in ((0.9, KERB), (0.4, TARMAC)):
        ground.rectangle(0, 0, width + margin, depth + margin, colour, 2.5)
    for side in (-1, 1):  # the ways in and out
        ground.rectangle(side * (width - AISLE) / 2, -depth / 2 - 2, AISLE, 8.6, TARMAC)
    parked, islands = [], []
    for row in range(rows):
        aisle = (row + 0.5) * ROW - depth / 2
        for x in np.arange(-width / 2 + 12, width / 2 - 8, 19.0):
            arrow = [(-1.5, 0.1), (0.4, 0.1), (0.4, 0.45), (1.5, 0), (0.4, -0.45), (0.4, -0.1), (-1.5, -0.1)]
            ground.polygon(np.array(arrow) * (-1) ** row + [x, aisle], LINE)
        for y in aisle + np.array([-1, 1]) * (AISLE + BAY_DEPTH) / 2:
            for edge in range(bays + 1):
                ground.rectangle((edge - bays / 2) * BAY_WIDTH, y, 0.07, BAY_DEPTH - 0.2, LINE)
            for bay in range(bays):
                x = (bay + 0.5 - bays / 2) * BAY_WIDTH
                if bay % BAYS_A_BLOCK == BAYS_A_BLOCK - 3:
                    ground.rectangle(x, y, BAY_WIDTH, BAY_DEPTH, KERB, 0.8)
                    ground.rectangle(x, y, BAY_WIDTH - 0.45, BAY_DEPTH - 0.45, None, 0.6)
                    islands += [(x, y + step, 0.85) for step in (-1.2, 1.2)]
                elif rng.random() < OCCUPIED:
                    heading = int(rng.choice([-1, 1])) * math.pi / 2 + rng.normal(0, 0.02)
                    parked.append((x + rng.normal(0, 0.07), y + rng.normal(0, 0.1), heading))
    return parked, islands


def _street(rng: np.random.Generator, ground: Ground, y: float, length: float, filled: float) -> Spots:
    for offset, depth, colour in (
        (-0.8, 13, PAVEMENT),
        (0, 8, KERB),
        (0, 7.5, STREET),
        (-4.9, 1.7, CYCLE_LANE),
    ):
        ground.rectangle(0, y + offset, length, depth, colour)
    crossing = -filled / 6
    for x in np.arange(-length / 2, length / 2, 6.0):
        if abs(x - crossing) > 4.5:
            ground.rectangle(x, y, 3, 0.1, LINE)
    for offset in np.arange(-3, 3.1, 1.0):
        ground.rectangle(crossing, y + offset, 3.5, 0.45, LINE)
    return [
        (x + rng.uniform(-2, 2), y + lane * 1.85, math.pi * (lane > 0))
        for lane in (-1, 1)
        for x in np.arange(-filled / 2 + 5, filled / 2 - 5, 11.0)
        if abs(x - crossing) > 6.5 and rng.random() < 0.45
    ]


def _lakeside(rng: np.random.Generator, ground: Ground, y: float, extent: np.ndarray) -> Spots:
    xs = np.linspace(-extent[0] / 2, extent[0] / 2, 200)
    bend = np.sin(xs / 13 + 1) + 0.5 * np.sin(xs / 5.7)
    ground.ribbon(xs, y + bend, 1.9, PATH)
    shore = y + 5.5 + 2.2 * np.sin(xs / 17 + 2) + 0.8 * bend
    for out in np.r_[0, np.linspace(2.2, 16, 50)]:
        tones = [np.interp(out, [2, 3.4, 16], channel) for channel in zip(SAND, SHALLOWS, DEEP, strict=True)]
        red, green, blue = np.round(tones).astype(int).tolist()
        ground.ribbon(xs, shore + out + extent[1] / 2, extent[1], (red, green, blue))
    wide = np.flatnonzero(shore - y - bend > 6)[::9]
    return [(xs[i], y + bend[i] + 3, rng.uniform(1.6, 2.8)) for i in wide]
