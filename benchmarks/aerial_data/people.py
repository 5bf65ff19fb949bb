"""People who walk, ride or sit, each drawn at random."""

import numpy as np
from parts import grey, paint
from solids import Thing, about, block, rods


def person(rng):
    if rng.random() < 0.15:
        return seated(rng.uniform(0.15, 0.5), rng)
    stride = rng.uniform(0, 0.33)
    legs = [[(stride * side, 0.1 * side, 0.03), (0, 0.09 * side, 0.9)] for side in (1, -1)]
    hands = [(-0.7 * stride * side, 0.27 * side, 0.82) for side in (1, -1)]
    walker = Thing(_body(legs, hands, 0.88, rng.uniform(0, 0.06), rng), "pedestrian")
    return walker.moved(np.eye(3) * rng.uniform(0.8, 1.08), 0)


def seated(seat, rng, x=0.0):
    """VisDrone calls those who neither stand nor walk "people"."""
    foot = max(seat - 0.55, 0.03)
    legs = [
        [(0.4, 0.2 * side, foot), (0.42, 0.2 * side, seat + 0.05), (0, 0.1 * side, seat)] for side in (1, -1)
    ]
    hands = [(0.52, 0.27 * side, seat + 0.28) for side in (1, -1)]
    return Thing(_body(legs, hands, seat, rng.uniform(0.02, 0.22), rng), "people").moved(np.eye(3), [x, 0, 0])


def _body(legs, hands, hips, lean, rng):
    shirt, skin = paint(rng, 0.2), np.array([215, 170, 145]) * rng.uniform(0.4, 1)
    trousers = grey(rng, 15, 80) if rng.random() < 0.7 else paint(rng, 0.1)
    hair = grey(rng, 10, 50) if rng.random() < 0.8 else paint(rng)
    neck, sleeves = hips + 0.58, rng.choice([shirt, skin])
    arms = [[hand, (lean, 0.8 * hand[1], neck - 0.08)] for hand in hands]
    trunk = block(about(0.26), about(0.38), (hips, neck - 0.08), shirt, rounding=0.08)
    trunk.rings[1, :, 0] += lean
    return [
        *(part for leg in legs for part in rods(leg, 0.15, trousers)),
        *(part for arm in arms for part in rods(arm, 0.09, sleeves)),
        trunk,
        block(about(0.26, lean), about(0.48), (neck - 0.1, neck), shirt, None, (0.04, 0.04, 0.1), 0.08),
        block(about(0.18, lean + 0.03), about(0.16), (neck, neck + 0.14), skin, rounding=0.06),
        block(about(0.22, lean), about(0.19), (neck + 0.11, neck + 0.25), hair, None, (0.04,) * 3, 0.06),
    ]
