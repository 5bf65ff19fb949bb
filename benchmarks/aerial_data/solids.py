"""Things built of convex blocks. Lengths are metres; x is forwards and z is up."""

from typing import NamedTuple

import numpy as np

# An octagon: the corners of a square, each cut along x and then along y.
CORNERS = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], 2, axis=0)
CUTS = np.array([[0, 1], [1, 0], [1, 0], [0, 1]] * 2)
# A block's faces are its eight walls and its top.
LEFT, BACK, RIGHT, FRONT, TOP = 1, 3, 5, 7, 8


class Mark(NamedTuple):
    """Paint on one face: a window, a wheel, a lamp."""

    face: int
    outline: np.ndarray  # [N, 2]: along the face and up it, each from 0 to 1
    colour: np.ndarray


class Block(NamedTuple):
    rings: np.ndarray  # [2, 8, 3]: the outline of its base, then of its top
    sides: np.ndarray  # RGB
    top: np.ndarray
    marks: tuple[Mark, ...] = ()

    def marked(self, *marks):
        return self._replace(marks=(*self.marks, *marks))


class Thing(NamedTuple):
    blocks: list[Block]  # painted in this order, so lowest first
    label: str | None = None
    rider: Thing | None = None

    def points(self):
        return np.concatenate([part.rings.reshape(-1, 3) for part in self.blocks])

    def moved(self, linear, place):
        blocks = [part._replace(rings=part.rings @ linear.T + place) for part in self.blocks]
        return Thing(blocks, self.label, self.rider and self.rider.moved(linear, place))


def block(xs, ys, zs, colour, top=None, slopes=(0, 0, 0), rounding=0.0):
    """Between the bounds on each axis. `slopes` set its top in: at the back, the front and the sides."""
    back, front, side = slopes
    rings = []
    for z, inset in zip(zs, (0, 1), strict=True):
        low = np.array([xs[0] + inset * back, ys[0] + inset * side])
        high = np.array([xs[1] - inset * front, ys[1] - inset * side])
        half = (high - low) / 2
        outline = (low + high) / 2 + CORNERS * (half - CUTS * np.minimum(rounding, 0.6 * half))
        rings.append(np.column_stack([outline, np.full(8, z)]))
    return Block(np.array(rings), np.asarray(colour), np.asarray(colour if top is None else top))


def rods(path, thickness, colour):
    """Blocks from each point of `path` to the next, none of which may run straight along y."""
    blocks = []
    for start, end in zip(np.array(path), np.array(path)[1:], strict=False):
        along = (end - start) / (length := np.linalg.norm(end - start))
        across = np.cross([0, 1, 0], along) / np.hypot(along[0], along[2])
        rod = block(about(thickness), about(thickness), (0, length), colour, rounding=thickness / 4)
        blocks += Thing([rod]).moved(np.column_stack([across, np.cross(along, across), along]), start).blocks
    return blocks


def patch(face, along, up, colour):
    return Mark(face, np.array([(u, v) for u in along for v in up]), np.asarray(colour))


def on_both_sides(mark):
    """A mark on the right side, where `along` runs forwards, and its mirror image on the left."""
    return mark, Mark(LEFT, mark.outline * (-1, 1) + (1, 0), mark.colour)


def circle(corners):
    angles = np.linspace(0, 2 * np.pi, corners + 1)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def about(size, centre=0.0):
    return centre - size / 2, centre + size / 2


def turn(angle):
    """A rotation about z."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
