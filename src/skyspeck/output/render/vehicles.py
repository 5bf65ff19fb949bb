"""Cars and vans, seen from above."""

from typing import NamedTuple

import cv2
import numpy as np

from skyspeck.output.render.props import Prop, Slice, blend, noise, sprite_grid, sunlight


class Body(NamedTuple):
    label: str
    length: float
    width: float
    height: float
    cabin: tuple[float, float]  # where the glass meets the body, back and front, in lengths from the middle
    roof: tuple[float, float]


BODIES = {
    Body("car", 4.6, 1.8, 1.45, (-0.38, 0.25), (-0.23, 0.07)): 0.42,  # saloon
    Body("car", 4.15, 1.76, 1.5, (-0.46, 0.27), (-0.35, 0.07)): 0.26,  # hatchback
    Body("car", 4.6, 1.86, 1.7, (-0.47, 0.25), (-0.38, 0.09)): 0.27,  # estate
    Body("van", 4.9, 1.9, 2.0, (-0.49, 0.36), (-0.47, 0.21)): 0.05,
}
PAINTS = {
    (222, 223, 224): 0.30,
    (178, 183, 190): 0.17,
    (108, 114, 124): 0.08,
    (38, 41, 48): 0.15,
    (186, 38, 42): 0.11,
    (40, 84, 160): 0.08,
    (96, 158, 196): 0.03,
    (196, 180, 150): 0.04,
    (232, 184, 48): 0.02,
    (212, 104, 40): 0.02,
}
GLASS, TYRE, HEAD_LAMP, TAIL_LAMP = (14, 20, 28), (20, 20, 22), (214, 220, 226), (140, 22, 22)
SHEEN = (40, 46, 56)  # the sky in the lacquer, which is all that shows of a black car's shape
WAIST = 0.92  # metres up to the bonnet


def vehicle(rng: np.random.Generator, place: np.ndarray, heading: float, detail: float) -> Prop:
    body = list(BODIES)[rng.choice(len(BODIES), p=list(BODIES.values()))]
    paint = np.array(list(PAINTS)[rng.choice(len(PAINTS), p=list(PAINTS.values()))] + rng.normal(0, 1.5, 3))
    length, half = body.length * rng.uniform(0.96, 1.03), body.width / 2
    extent = (length + 0.2, body.width + 0.5)
    u, v = sprite_grid(extent, detail)
    side = np.abs(v)

    def inside(distance: np.ndarray) -> np.ndarray:
        return (0.5 - distance * detail).clip(0, 1)

    def patch(back: float, front: float, reach: float, radius: float, bow: float = 0.0) -> np.ndarray:
        """Signed distance to a rounded panel, whose ends `bow` outwards in the middle."""
        along = np.abs(u - (back + front) / 2) - (front - back) / 2 + bow * (v / reach) ** 2 + radius
        across = side - reach + radius
        return np.hypot(along.clip(0), across.clip(0)) + np.maximum(along, across).clip(max=0) - radius

    def shaded(distance: np.ndarray, bevel: float, ridges: np.ndarray | float) -> np.ndarray:
        dome = bevel * np.sqrt(1 - (1 + distance / bevel).clip(0, 1) ** 2) * 0.6 - 0.09 * v**2 + ridges
        light = sunlight(cv2.GaussianBlur(dome, (0, 0), 0.02 * detail), detail, heading)[..., None]
        return (paint * (0.4 + 0.56 * light) + np.multiply(SHEEN, light**3) + 70 * light**40).astype(
            np.float32
        )

    (cabin_back, cabin_front), (roof_back, roof_front) = np.array([body.cabin, body.roof]) * length
    outline = patch(-length / 2, length / 2, half, 0.3, 0.2) + 0.07 * (2 * u / length) ** 4 * side
    bonnet = -0.07 * (u - cabin_front).clip(0) ** 2 + 0.015 * inside(side - 0.5 + 0.1 * (u - cabin_front))
    shell = shaded(outline, 0.24, bonnet)
    lamps = inside(0.42 - side) * inside(-0.2 - outline)
    shell = blend(shell, HEAD_LAMP, lamps * inside(length / 2 - 0.48 - u) * 0.6)
    shell = blend(shell, TAIL_LAMP, lamps * inside(u + length / 2 - 0.32) * 0.8)

    sky = rng.uniform(0.3, 1) * (22 + 14 * noise(rng, u.shape, 0.9 * detail) + 14 * v).clip(0)
    glass = (GLASS + sky[..., None] * [0.8, 1.0, 1.2]).astype(np.float32)
    flare = ((u - roof_front) / (cabin_front - roof_front)).clip(0) + ((roof_back - u) / 0.7).clip(0)
    pillars = inside(np.abs(side - (half - 0.29) - 0.16 * flare) - 0.035) * inside(0.02 - flare)
    shell = blend(
        shell, glass, inside(patch(cabin_back, cabin_front, half - 0.17, 0.14, 0.18)) * (1 - pillars)
    )
    mirrors = inside(np.hypot((u - cabin_front + 0.5 + 0.3 * (side - half)) / 0.6, side - half - 0.05) - 0.13)
    shell = blend(shell, paint * 0.85, mirrors * inside(half - 0.08 - side))

    top = patch(roof_back, roof_front, half - 0.26, 0.12, 0.08)
    ribs = 0.008 * np.cos(v * 22) * (body.label == "van")
    roof = shaded(top, 0.1, ribs - 0.03 * (u - (roof_back + roof_front) / 2) ** 2)
    if body.label == "car" and rng.random() < 0.5:
        roof = blend(roof, glass, inside(patch(roof_front - 0.7, roof_front - 0.26, 0.4, 0.06)))
    if body.height == 1.7:  # roof rails
        roof = blend(roof, TYRE, inside(np.abs(side - half + 0.35) - 0.02) * inside(top + 0.05) * 0.7)

    flank = np.broadcast_to(paint.astype(np.float32), shell.shape)
    wheels = inside(np.abs(np.abs(u) - 0.3 * length) - 0.34)
    windows = inside(
        patch((cabin_back + roof_back) / 2, (cabin_front + roof_front) / 2, half - 0.2, 0.14, 0.16)
    )
    slices = [
        Slice(0.25, blend(flank * 0.3, TYRE, wheels), inside(outline + 0.03)),
        Slice(0.5, blend(flank * 0.55, TYRE, wheels), inside(outline)),
        Slice(0.72, flank * 0.7, inside(outline)),
        Slice(WAIST, shell, np.maximum(inside(outline), mirrors)),
        Slice((WAIST + body.height) / 2, blend(glass, paint * 0.9, pillars), windows),
        Slice(body.height, roof, inside(top)),
    ]
    return Prop(place, heading, extent, slices, body.label)
