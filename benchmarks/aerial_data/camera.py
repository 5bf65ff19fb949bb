"""A distant camera that paints things, with their shadows, over a picture of the ground."""

from typing import NamedTuple

import cv2
import numpy as np
from solids import TOP, turn

from skyspeck.output.render.props import noise

OVERSAMPLING = 2
SUBPIXEL_BITS = 4
BLOTCHES = (3, 10, 30, 90, 250)  # pixels
LEAST_IN_VIEW = 0.3


class Camera(NamedTuple):
    size: np.ndarray  # of the picture
    metres: float  # a pixel
    tilt: float  # radians from straight down, towards y
    sun: np.ndarray  # a unit vector towards it
    sunshine: float  # the share of the light that is direct
    light: np.ndarray  # RGB gains
    haze: np.ndarray  # the RGB of a black thing

    @classmethod
    def over(cls, ground, metres, degrees, sunny, rng):
        """In daylight, under a sun that stands anywhere."""
        sun = turn(rng.uniform(0, 2 * np.pi)) @ [rng.uniform(0.15, 1.4), 0, 1]
        sunshine = rng.uniform(0.45, 0.85) if sunny else rng.uniform(0.05, 0.3)
        size, haze = np.array(ground.shape[1::-1]), np.full(3, rng.uniform(0, 25))
        return cls(size, metres, np.radians(degrees), sun / np.linalg.norm(sun), sunshine, np.ones(3), haze)

    def pixels(self, points):
        sin, cos = np.sin(self.tilt), np.cos(self.tilt)
        return points @ np.array([[1, 0], [0, -cos], [0, -sin]]) / self.metres + self.size / 2

    def place_at(self, pixel):
        return np.append((pixel - self.size / 2) * self.metres / (1, -np.cos(self.tilt)), 0)

    def box(self, thing):
        outline = self.pixels(thing.points())
        return np.concatenate([outline.min(0), outline.max(0)])

    def photograph(self, ground, paving, things, rng):
        """The picture, and the boxes and labels of the objects that show in it."""
        picture = cv2.resize(ground, (OVERSAMPLING * self.size).tolist()).astype(np.float32)
        if paving:
            for slab in paving:
                self._paint(picture, slab)
            picture *= 1 + rng.uniform(0.03, 0.11) * noise(rng, picture.shape, *BLOTCHES)[..., None]
        far_first = sorted(things, key=lambda thing: -thing.points()[:, 1].mean())
        things = [each for thing in far_first for each in (thing, thing.rider) if each]
        picture *= 1 - self._shade(picture.shape[:2], things)[..., None] * np.float32([1.05, 1, 0.92])
        owners = np.zeros(picture.shape[:2], np.float32)
        for number, thing in enumerate(things, 1):
            self._paint(picture, thing)
            self._fill(owners, thing.points(), number)
        dirt = rng.uniform(0.01, 0.06) * noise(rng, picture.shape, *BLOTCHES[:3]) * (owners > 0)
        picture *= 1 + dirt[..., None]
        return self._through_a_lens(picture, rng), *self._labels(things, owners)

    def _fill(self, picture, points, colour):
        corners = np.round((OVERSAMPLING * self.pixels(points) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(picture, cv2.convexHull(corners), np.asarray(colour).tolist(), shift=SUBPIXEL_BITS)

    def _shade(self, shape, things):
        """The share of the light that the ground loses: the sun's behind things, and the sky's under them."""
        behind, under = np.zeros((2, *shape), np.float32)
        for thing in things:
            for part in thing.blocks:
                points = part.rings.reshape(-1, 3)
                self._fill(behind, points - points[:, 2:] / self.sun[2] * self.sun, self.sunshine)
                self._fill(under, points * (1, 1, 0), 0.6)
        behind = cv2.GaussianBlur(behind, (0, 0), 0.5 + 0.2 / self.metres * (1 - self.sunshine) ** 3)
        return np.maximum(behind, cv2.GaussianBlur(under, (0, 0), min(0.35 / self.metres, 8)))

    def _paint(self, picture, thing):
        eye = np.array([0, -np.sin(self.tilt), np.cos(self.tilt)])
        for (base, top), side_colour, top_colour, marks in thing.blocks:
            walls = np.stack([base, np.roll(base, -1, 0), np.roll(top, -1, 0), top], axis=1)
            quads = np.concatenate([walls, top[None, [4, 7, 0, 3]]])
            normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-9)
            direct = ((normals @ self.sun) / self.sun[2]).clip(0, 1.3)
            lights = self.sunshine * direct + (1 - self.sunshine) * (0.8 + 0.2 * normals[:, 2])
            gains = lights[:, None] * self.light * (1 - self.haze / 255)
            shown = normals @ eye > 0
            for face in np.flatnonzero(shown):
                outline, colour = (top, top_colour) if face == TOP else (walls[face], side_colour)
                self._fill(picture, outline, self.haze + colour * gains[face])
            for face, outline, colour in marks:
                if shown[face]:
                    u, v = outline.T
                    weights = np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])
                    self._fill(picture, weights @ quads[face], self.haze + colour * gains[face])

    def _through_a_lens(self, picture, rng):
        """Softened, sharpened again, and grainy."""
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.7))
        picture = cv2.resize(picture, self.size.tolist(), interpolation=cv2.INTER_AREA)
        picture += rng.uniform(0, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.2))
        picture += rng.uniform(0, 3) * rng.standard_normal(picture.shape[:2], np.float32)[..., None]
        return picture.clip(0, 255).astype(np.uint8)

    def _labels(self, things, owners):
        """`owners` has each pixel's nearest thing, counted from 1."""
        seen = np.bincount(owners.ravel().astype(int), minlength=len(things) + 1)[1:] / OVERSAMPLING**2
        boxes, labels = [], []
        for number, thing in enumerate(things):
            whole = cv2.contourArea(cv2.convexHull(self.pixels(thing.points()).astype(np.float32)))
            if thing.label and seen[number : number + 1 + bool(thing.rider)].sum() > LEAST_IN_VIEW * whole:
                boxes.append(self.box(thing).clip(0, np.tile(self.size, 2)))
                labels.append(thing.label)
        return np.reshape(boxes, (-1, 4)), labels
