"""Cars, vans, buses and trucks, each drawn at random."""

from parts import TYRE, fittings, glass, grey, lamps, livery, paint, ribs, tray, wheels, windows
from solids import TOP, Thing, about, block, patch


def _chassis(length, width):
    return block(about(0.86 * length), about(width - 0.15), (0, 0.5), TYRE)


def _body(length, width, waist, colour, nose, rng):
    """A car or van up to its windows."""
    xs, ys, rounding = about(length), about(width), rng.uniform(0.2, 0.4)
    lower = lamps(block(xs, ys, (0.22, waist - 0.2), colour, rounding=rounding), (0.62, 1), rng)
    return [
        _chassis(length, width),
        wheels(lower, 0.62, (0.14, 0.86), rng),
        block(xs, ys, (waist - 0.2, waist), colour, slopes=(0.06, nose, 0.07), rounding=rounding),
    ]


def car(rng):
    """A saloon, a hatchback or an SUV."""
    is_tall, has_boot = rng.random() < 0.25, rng.random() < 0.7
    boot = rng.uniform(0.4, 0.7) if has_boot and not is_tall else 0.1
    length, width, colour = rng.uniform(3.7, 4.5) + boot, rng.uniform(1.7, 1.88), paint(rng, 0.3)
    (back, front), (waist, height) = about(length), (1.05, 1.66) if is_tall else (0.92, 1.44)
    xs = (back + boot, front - rng.uniform(0.9, 1.25))
    slopes = (rng.uniform(0.3, 0.5) + 0.6 * boot, rng.uniform(0.65, 0.95), rng.uniform(0.15, 0.24))
    roof = glass(rng) if rng.random() < 0.06 else colour
    cabin = windows(block(xs, about(width - 0.16), (waist, height), colour, roof, slopes, 0.1), 2, rng)
    if rng.random() < 0.35:
        cabin = cabin.marked(patch(TOP, (rng.uniform(0.3, 0.65), 0.88), (0.18, 0.82), glass(rng)))
    return Thing([*_body(length, width, waist, colour, 0.3, rng), cabin], "car")


def van(rng):
    """A minivan, a people carrier or a panel van."""
    length, colour = rng.uniform(3.7, 5.7), paint(rng, 0.5)
    colour = grey(rng, 140, 200) if rng.random() < 0.3 else colour
    width, height = 1.1 + 0.15 * length, rng.uniform(1.75, 1.2 + 0.2 * length)
    (back, front), bonnet = about(length), rng.uniform(0.25, 0.8)
    xs, slopes = (back + 0.06, front - bonnet), (rng.uniform(0.08, 0.25), 0.4 + 0.55 * bonnet, 0.12)
    cabin = block(xs, about(width - 0.14), (1.1, height), colour, None, slopes, 0.1)
    up = (0.05, min(0.85, 0.55 / (height - 1.1)))
    cabin = windows(cabin, 3, rng, up=up) if rng.random() < 0.8 else windows(cabin, 1, rng, 0.72, up)
    blocks = [*_body(length, width, 1.1, colour, 0.6 * bonnet, rng), cabin]
    if rng.random() < 0.5:
        blocks += ribs((back + 0.3, xs[1] - 1), width - 0.7, height, colour, rng)
    return Thing(blocks, "van")


def bus(rng):
    length, width, colour = rng.uniform(6.5, 13), rng.uniform(2.25, 2.55), paint(rng, 0.25)
    (back, front), ys, height = about(length), about(width), rng.uniform(2.7, 3.4)
    roof = paint(rng, 0.85) if rng.random() < 0.5 else colour
    bonnet = rng.uniform(0.7, 1.4) * (rng.random() < 0.3)
    rake, arch, rounding = rng.uniform(0.1, 0.55), rng.uniform(0.08, 0.5), rng.uniform(0.1, 0.35)
    xs, top = (back, front - bonnet), (back, front - bonnet - rake)
    body = lamps(livery(block(xs, ys, (0.35, 1.5), colour, rounding=rounding), rng), (0.3, 0.5), rng)
    cabin = block(xs, ys, (1.5, height - 0.2), rng.choice([colour, roof]), None, (0, rake, 0), rounding)
    blocks = [
        _chassis(length, width),
        block((0, front), about(width - 0.4), (0.5, 1.45), colour, slopes=(0, 0.15, 0.1), rounding=0.3),
        wheels(body, 0.95, (0.27, 0.8), rng),
        windows(cabin, int(length / 1.4), rng, up=(0.05, 0.78)),
        block(top, ys, (height - 0.2, height), roof, None, (arch, arch, arch), rounding),
    ]
    if rng.random() < 0.25:
        blocks += ribs(top, width - 2 * arch, height, roof, rng)
    return Thing(blocks + fittings(top, width, height, rng.integers(4), roof, rng), "bus")


def truck(rng):
    """From a pick-up to a lorry with its trailer."""
    length, colour = rng.choice([rng.uniform(4.2, 6.5), rng.uniform(5, 10), rng.uniform(8, 16)]), paint(rng)
    (back, front), width = about(length), min(1.1 + length / 7, 2.55)
    cab, bonnet, height = (
        rng.uniform(1.4, 2.1),
        rng.choice([0.03, 0.03, 0.03, 0.9]),
        width * rng.uniform(1.1, 1.25),
    )
    xs, ys, deck = (front - bonnet - cab, front - bonnet), about(width), 0.45 * width
    bed = (back, xs[0] - rng.uniform(0.05, 0.07 * length))
    frame = block((back + 0.1, front - 0.3), about(width - 0.1), (0.3, deck), grey(rng, 15, 55))
    nose = lamps(
        block((xs[0], front), about(width - 0.1), (0.4, 0.6 * height), colour, rounding=0.15), (0.3, 0.5), rng
    )
    cabin = block(xs, about(width - 0.1), (0.6 * height, height), colour, None, (0, 0.3, 0.08), 0.1)
    blocks = [
        _chassis(length, width),
        wheels(frame, 0.4 * width, (0.25, 0.85) if length < 8 else (0.12, 0.24, 0.72, 0.9), rng),
        wheels(nose, 0.4 * width, (0.45,), rng),
        windows(cabin, 1, rng, 0.35),
    ]
    cover, kind = (
        rng.choice([colour, paint(rng, 0.4)]),
        rng.choice(["box", "tray", "heap"], p=[0.45, 0.4, 0.15]),
    )
    roof = height * rng.uniform(1, 1.35)
    if kind == "tray":
        blocks += tray(bed, ys, (deck, deck + width * rng.choice([0.2, rng.uniform(0.1, 0.8)])), cover, rng)
    elif kind == "heap":  # a tank, or a load under a tarpaulin
        blocks.append(block(bed, ys, (deck, 0.7 * roof), cover, rounding=0.3))
        blocks.append(block(bed, ys, (0.7 * roof, 0.9 * roof), paint(rng), None, (0.3, 0.3, 0.5), 0.3))
    else:
        blocks.append(livery(block(bed, ys, (deck, roof), cover), rng))
        blocks += ribs(bed, width, roof, cover, rng) if rng.random() < 0.4 else []
    return Thing(blocks, "truck")
