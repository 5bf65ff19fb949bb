"""Convex blocks, and a distant camera that paints them with their shadows. Lengths are metres; z is up."""

from typing import NamedTuple

import cv2
import numpy as np

SUBPIXEL_BITS = 4
# An octagon: the corners of a square, each cut along x and then along y.
CORNERS = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], 2, axis=0)
CUTS = np.array([[0, 1], [1, 0], [1, 0], [0, 1]] * 2)


class Block(NamedTuple):
    rings: np.ndarray  # [2, 8, 3]: the outline of its base, then of its top
    sides: np.ndarray  # RGB
    top: np.ndarray


class Thing(NamedTuple):
    blocks: list[Block]  # painted in this order, so lowest first
    label: str | None = None

    def points(self):
        return np.concatenate([part.rings.reshape(-1, 3) for part in self.blocks])

    def moved(self, rotation, place):
        blocks = [part._replace(rings=part.rings @ rotation.T + place) for part in self.blocks]
        return self._replace(blocks=blocks)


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


def about(size, centre=0.0):
    return centre - size / 2, centre + size / 2


def turn(angle):
    """A rotation about z."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


class Camera(NamedTuple):
    size: np.ndarray  # of the picture
    detail: float  # pixels a metre
    tilt: float  # radians from straight down, towards y
    sun: np.ndarray  # a unit vector towards it
    sunshine: float  # the share of the light that is direct

    def pixels(self, points):
        sin, cos = np.sin(self.tilt), np.cos(self.tilt)
        return points @ np.array([[1, 0], [0, -cos], [0, -sin]]) * self.detail + self.size / 2

    def fill(self, picture, points, colour):
        corners = np.round((self.pixels(points) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(picture, cv2.convexHull(corners), np.asarray(colour).tolist(), shift=SUBPIXEL_BITS)

    def shadows(self, things):
        """`[H, W]`: 1 where the sun does not reach the ground."""
        mask = np.zeros(self.size[::-1], np.float32)
        for thing in things:
            for part in thing.blocks:
                points = part.rings.reshape(-1, 3)
                self.fill(mask, points - points[:, 2:] / self.sun[2] * self.sun, 1)
        return mask

    def paint(self, picture, thing):
        eye = np.array([0, -np.sin(self.tilt), np.cos(self.tilt)])
        for (base, top), side_colour, top_colour in thing.blocks:
            walls = np.stack([base, np.roll(base, -1, 0), np.roll(top, -1, 0), top], axis=1)
            normals = np.cross(walls[:, 2] - walls[:, 0], walls[:, 3] - walls[:, 1])
            normals = np.vstack([normals, np.cross(top[2] - top[0], top[4] - top[2])])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-9)
            direct = ((normals @ self.sun) / self.sun[2]).clip(0, 1.3)
            lights = self.sunshine * direct + (1 - self.sunshine) * (0.7 + 0.3 * normals[:, 2])
            faces = zip([*walls, top], [side_colour] * 8 + [top_colour], lights, normals @ eye, strict=True)
            for face, colour, light, facing in faces:
                if facing > 0:
                    self.fill(picture, face, colour * light)
