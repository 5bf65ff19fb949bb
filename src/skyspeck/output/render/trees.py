"""Trees and bushes, seen from above."""

import numpy as np

from skyspeck.output.render.props import Prop, Slice, noise, sprite_grid, sunlight

LEAVES = {
    (74, 112, 48): 0.36,
    (56, 96, 52): 0.27,
    (108, 134, 52): 0.22,
    (178, 146, 52): 0.09,
    (170, 96, 46): 0.06,
}
CLUMPS = 60
TIERS = (0.0, 0.45, 0.7)  # shares of the crown's height at which it is sliced


def tree(rng: np.random.Generator, place: np.ndarray, radius: float, detail: float) -> Prop:
    """A dome of rounded clumps of leaves."""
    extent = (2.5 * radius, 2.5 * radius)
    detail /= 1.5  # leaves need less than bodywork
    u, v = sprite_grid(extent, detail)
    crown = np.zeros_like(u)
    for _ in range(CLUMPS):
        out, angle, size = np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi), rng.uniform(0.14, 0.3)
        x, y = 0.86 * out * np.cos(angle), 0.86 * out * np.sin(angle)
        ball = size**2 - (u / radius - x) ** 2 - (v / radius - y) ** 2
        rise = 0.75 * np.sqrt(1.05 - out**2) * rng.uniform(0.75, 1)
        np.maximum(crown, np.where(ball > 0, rise + np.sqrt(ball.clip(0)), 0), out=crown)
    ragged = noise(rng, u.shape, 0.13 * detail, 0.3 * detail)
    rows, columns = np.indices(u.shape) + 0.12 * detail * np.stack([ragged, ragged.T])
    crown = crown[rows.astype(int).clip(0, len(u) - 1), columns.astype(int).clip(0, len(u) - 1)]
    light = sunlight(0.55 * radius * crown + 0.035 * ragged, detail, 0.0)
    leaf = np.array(list(LEAVES)[rng.choice(len(LEAVES), p=list(LEAVES.values()))] + rng.normal(0, 4, 3))
    brightness = (0.5 + 0.8 * light) * (0.5 + 0.6 * crown) * (1 + 0.08 * ragged)
    colour = (leaf * brightness[..., None] + np.multiply.outer(light**4, (16, 14, 0))).astype(np.float32)
    slices = [
        Slice(radius * (0.9 + tier), colour, ((crown - tier) * 12).clip(0, 1).astype(np.float32))
        for tier in TIERS
    ]
    return Prop(place, 0.0, extent, slices)
