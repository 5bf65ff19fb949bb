"""Car parks, depots and fields seen from steeply above, painted over a photo of open ground."""

import cv2
import numpy as np
from decoys import boulder, building, lattice, panel, sheds
from parts import grey
from solids import Camera, Thing, about, block, turn
from things import bus, car, motor, person, tricycle, truck, van

from skyspeck.output.render.props import noise

OVERSAMPLING = 2
METRES_A_PIXEL = (0.025, 0.28)
PEOPLE_SHOW = 0.07  # metres a pixel; in a coarser picture a person from above is a dot like any other
# How often each fills a row, at any height and from low down.
ROWS = {car: 25, van: 7, bus: 12, truck: 10, panel: 8, building: 10, sheds: 14, lattice: 3}
LOW_ROWS = {**ROWS, motor: 12, tricycle: 16}
BLOTCHES = (3, 10, 30, 90, 250)  # pixels
LEAST_IN_VIEW = 0.3


def render(ground, rng):
    """A picture as large as `ground`, and its objects' boxes and labels."""
    size, metres = np.array(ground.shape[1::-1]), np.exp(rng.uniform(*np.log(METRES_A_PIXEL)))
    sun = turn(rng.uniform(0, 2 * np.pi)) @ [rng.uniform(0.15, 1.4), 0, 1]
    tilt = np.radians(rng.uniform(0, 12) if rng.random() < 0.5 else rng.uniform(12, 62))
    sunshine = rng.uniform(0.45, 0.85) if rng.random() < 0.7 else rng.uniform(0.05, 0.3)
    camera = Camera(size * OVERSAMPLING, OVERSAMPLING / metres, tilt, sun / np.linalg.norm(sun), sunshine)
    paving, things = _layout(size * metres / (1, np.cos(tilt)), metres < PEOPLE_SHOW, rng)

    picture = cv2.resize(ground, camera.size.tolist()).astype(np.float32)
    for slab in paving:
        camera.paint(picture, slab)
    picture *= 1 + rng.uniform(0.03, 0.11) * noise(rng, picture.shape, *BLOTCHES)[..., None]
    shadows = cv2.GaussianBlur(
        camera.shadows(things), (0, 0), 0.5 + 0.1 * camera.detail * (1 - sunshine) ** 3
    )
    picture *= 1 - shadows[..., None] * max(sunshine, 0.3) * np.float32([1.05, 1, 0.92])
    things.sort(key=lambda thing: -thing.points()[:, 1].mean())
    for thing in things:
        camera.paint(picture, thing)
    picture *= 1 + rng.uniform(0.01, 0.06) * noise(rng, picture.shape, *BLOTCHES)[..., None]

    return _photographed(picture, size, rng), *_labels(things, camera)


def _labels(things, camera):
    """The boxes and labels of the objects that show, among things in the order of painting."""
    owners, outlines = np.zeros(camera.size[::-1], np.float32), []
    for number, thing in enumerate(things, 1):
        camera.fill(owners, thing.points(), number)
        outlines.append(camera.pixels(thing.points()).astype(np.float32))
    seen = np.bincount(owners.ravel().astype(int), minlength=len(things) + 1)[1:]
    boxes, labels = [], []
    for thing, outline, pixels in zip(things, outlines, seen, strict=True):
        if thing.label and pixels > LEAST_IN_VIEW * cv2.contourArea(cv2.convexHull(outline)):
            boxes.append(np.clip([outline.min(0), outline.max(0)], 0, camera.size) / OVERSAMPLING)
            labels.append(thing.label)
    return np.reshape(boxes, (-1, 4)), labels


def _layout(extent, with_people, rng):
    """Flat paving, and the things that stand on it or beside it."""
    heading = (
        rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.integers(2) * np.pi / 2 + rng.normal(0, 0.08)
    )
    paving, things, asphalt = [], [], grey(rng, 55, 190)
    span = min(0.55 * extent.max(), 45)
    x = -span - rng.uniform(0, 5)
    while x < span:
        depth, lines, row = _row(LOW_ROWS if with_people else ROWS, span * rng.uniform(0.4, 1), rng)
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


def _row(kinds, reach, rng):
    """Things side by side along y, or nose to tail: the row's depth along x, its painted lines, and them."""
    make = rng.choice(list(kinds), p=np.divide(list(kinds.values()), sum(kinds.values())))
    slant = rng.choice([0, 0, 0, rng.uniform(-0.8, 0.8), np.pi / 2])
    gap, taken = rng.uniform(0.35, 1.6), rng.uniform(0.3, 1.3)
    fleet = make in (van, bus, truck, panel) and rng.random() < 0.5
    model, things, lines, y, depth = make(rng), [], [], -reach, 3.0
    ink = grey(rng, 150, 240) * rng.choice([[1, 1, 1], [1, 0.9, 0.5]], p=[0.8, 0.2])
    while y < reach:
        if not fleet or rng.random() < 0.15:
            model = (rng.choice([car, van, truck]) if rng.random() < 0.15 else make)(rng)
        length, width, _ = np.ptp(model.points(), axis=0)
        step = length + 2 * gap if slant == np.pi / 2 else (width + gap) / np.cos(slant)
        angle = slant + rng.normal(0, 0.02) + np.pi * (not fleet and rng.random() < 0.4)
        thing = model.moved(turn(angle), [rng.normal(0, 0.25), y + step / 2, 0])
        depth = max(depth, np.ptp(thing.points()[:, 0]) + 0.8)
        if rng.random() < taken:
            things.append(thing)
        if slant != np.pi / 2:
            line = Thing([block(about(length), about(0.12), (0, 0.002), ink)])
            lines.append(line.moved(turn(slant), [0, y, 0]))
        y += step
    return depth, lines if rng.random() < 0.6 else [], things


def _photographed(picture, size, rng):
    """Softened by a lens, sharpened by a camera, and grainy."""
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.8))
    picture = cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA)
    picture += rng.uniform(0, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.2))
    picture += rng.uniform(0, 4) * rng.standard_normal(picture.shape[:2], np.float32)[..., None]
    return picture.clip(0, 255).astype(np.uint8)
