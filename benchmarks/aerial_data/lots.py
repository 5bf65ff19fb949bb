"""Car parks, depots and fields seen from steeply above, painted over a photo of open ground."""

import numpy as np
from camera import Camera
from cycles import bicycle, motor, tricycle
from decoys import boulder, building, crossing, island, lattice, panel, sheds
from parts import grey, pick
from people import person
from solids import Thing, about, block, turn
from vehicles import bus, car, truck, van

METRES_A_PIXEL = (0.025, 0.28)
PEOPLE_SHOW = 0.07  # metres a pixel; in a coarser picture a person from above is a dot like any other
# How often each fills a row, at any height and from low down.
ROWS = {car: 22, van: 7, bus: 15, truck: 10, panel: 8, building: 10, sheds: 14, lattice: 3}
CROSSINGS, ISLANDS = 0.1, 0.06  # of the places in a row
LOW_ROWS = {**ROWS, motor: 10, bicycle: 6, tricycle: 8}


def lot(ground, rng):
    """A picture as large as `ground`, and its objects' boxes and labels."""
    metres = np.exp(rng.uniform(*np.log(METRES_A_PIXEL)))
    tilt = rng.uniform(0, 12) if rng.random() < 0.65 else rng.uniform(12, 62)
    camera = Camera.over(ground, metres, tilt, rng.random() < 0.7, rng)
    extent = 2 * np.abs(camera.place_at(0))
    return camera.photograph(ground, *_layout(extent, metres, rng), rng)


def _layout(extent, metres, rng):
    """Flat paving, and the things that stand on it or beside it."""
    heading = (
        rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.integers(2) * np.pi / 2 + rng.normal(0, 0.08)
    )
    paving, things, asphalt = [], [], grey(rng, 55, 190)
    with_people = metres < PEOPLE_SHOW
    span = min(0.55 * extent.max(), 45)
    x = -span - rng.uniform(0, 5)
    while x < span:
        depth, lines, row = _row(LOW_ROWS if with_people else ROWS, span * rng.uniform(0.4, 1), metres, rng)
        aisle, is_open = rng.uniform(1, 9), rng.random() < (0.4 if with_people else 0.15)
        strip = []
        if rng.random() < (0.3 if is_open else 0.9):
            slab = block((-depth / 2, depth / 2 + aisle), about(2.4 * span), (0, 0.001), asphalt)
            paving += [flat.moved(np.eye(3), [x + depth / 2, 0, 0]) for flat in (Thing([slab]), *lines)]
        if not is_open:
            strip = row
        elif with_people:
            for y in np.arange(-span, span, 1.6) + rng.uniform(0, 1):
                place = [rng.uniform(-0.4, 0.4) * depth, y, 0]
                strip.append(
                    rng.choice([person, boulder, boulder])(rng).moved(turn(rng.uniform(0, 2 * np.pi)), place)
                )
        things += [thing.moved(np.eye(3), [x + depth / 2, 0, 0]) for thing in strip]
        x += depth + aisle
    return ([thing.moved(turn(heading), 0) for thing in part] for part in (paving, things))


def _row(kinds, reach, metres, rng):
    """Things side by side along y, or nose to tail: the row's depth along x, its painted lines, and them."""
    make = pick(kinds, rng)
    slant = rng.choice([0, 0, 0, rng.uniform(-0.8, 0.8), np.pi / 2])
    gap, taken = rng.uniform(0.35, 1.6), rng.uniform(0.3, 1.3)
    fleet = make in (van, bus, truck, panel) and rng.random() < 0.5
    model, things, lines, y, depth = make(rng), [], [], -reach, 3.0
    ink = grey(rng, 150, 240) * rng.choice([[1, 1, 1], [1, 0.9, 0.5]], p=[0.8, 0.2])
    has_bays = slant != np.pi / 2 and rng.random() < 0.6
    while y < reach:
        if not fleet or rng.random() < 0.15:
            model = (rng.choice([car, van, truck]) if rng.random() < 0.15 else make)(rng)
        is_crossing = rng.random() < CROSSINGS
        shown = crossing(metres, rng) if is_crossing else island(rng) if rng.random() < ISLANDS else model
        length, width, _ = np.ptp(shown.points(), axis=0)
        step = length + 2 * gap if slant == np.pi / 2 else (width + gap) / np.cos(slant)
        angle = slant + rng.normal(0, 0.02) + np.pi * (not fleet and rng.random() < 0.4)
        thing = shown.moved(turn(angle), [rng.normal(0, 0.25), y + step / 2, 0])
        depth = max(depth, np.ptp(thing.points()[:, 0]) + 0.8)
        if is_crossing:
            lines.append(thing)
        elif rng.random() < taken:
            things.append(thing)
        if has_bays and not is_crossing:
            line = Thing([block(about(length), about(0.12), (0, 0.002), ink)])
            lines.append(line.moved(turn(slant), [0, y, 0]))
        y += step
    return depth, lines, things
