"""The ground as a picture from straight above, painted in metres."""

import math

import cv2
import numpy as np

from skyspeck.output.render.props import SUN, Prop, blend, laid_on, noise

Colour = tuple[int, int, int]

GRASS, DRY_GRASS = (92, 124, 62), (142, 146, 84)
SHADE = np.array([0.40, 0.45, 0.56], np.float32)  # what is left of each colour under the sky alone
SUBPIXEL_BITS = 4


class Ground:
    """North is up, and the middle of the picture is at 0, 0. What is not paved is grass."""

    def __init__(self, extent: np.ndarray, detail: float) -> None:
        self.detail = detail  # pixels a metre
        self.size = (math.ceil(extent[0] * detail), math.ceil(extent[1] * detail))
        self._paint = np.zeros((*self.size[::-1], 4), np.uint8)  # colour times cover, then cover

    def pixels(self, places: np.ndarray) -> np.ndarray:
        return np.asarray(places)[..., :2] * [self.detail, -self.detail] + np.divide(self.size, 2)

    def polygon(self, places: np.ndarray, colour: Colour | None) -> None:
        """Pave an area, or with None give it back to the grass."""
        points = np.round((self.pixels(places) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        ink = (*map(float, colour), 255.0) if colour else (0.0,) * 4
        cv2.fillPoly(self._paint, [points], ink, cv2.LINE_AA, SUBPIXEL_BITS)

    def rectangle(
        self, x: float, y: float, width: float, depth: float, colour: Colour | None, radius: float = 0
    ) -> None:
        """About its centre, with rounded corners."""
        angles = np.radians(np.linspace(0, 90, 8) + 90 * np.arange(4)[:, None])
        centres = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * (np.array([width, depth]) / 2 - radius)
        arcs = centres[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], -1)
        self.polygon(arcs.reshape(-1, 2) + np.array([x, y]), colour)

    def ribbon(self, xs: np.ndarray, ys: np.ndarray, width: float, colour: Colour) -> None:
        """A strip along a line that runs west to east."""
        south, north = (np.column_stack([xs, ys + edge]) for edge in (-width / 2, width / 2))
        self.polygon(np.vstack([south, north[::-1]]), colour)

    def finish(self, rng: np.random.Generator, props: list[Prop]) -> np.ndarray:
        """RGB uint8, weathered, with the shadows of the props."""

        def blotches(*metres: float) -> np.ndarray:
            return noise(rng, self._paint.shape, *(grain * self.detail for grain in metres))

        broad, fine = blotches(14, 5, 1.7), blotches(0.5, 0.2, 0.08)
        paved = self._paint[..., 3] * np.float32(1 / 255)
        grass = blend(np.array(GRASS, np.float32), DRY_GRASS, (0.3 + 0.22 * broad + 0.07 * fine).clip(0, 1))
        grey = cv2.absdiff(self._paint[..., 0], self._paint[..., 2]) < 12
        stains = (blotches(1.3, 0.6) - 1.5).clip(0, 1) * grey
        picture = grass * ((1 - paved) * (1 + 0.05 * fine))[..., None]
        picture += self._paint[..., :3] * (1 + 0.03 * broad + 0.018 * fine - 0.16 * stains)[..., None]
        return blend(picture, picture * SHADE, self._shadows(props)).clip(0, 255).astype(np.uint8)

    def _shadows(self, props: list[Prop]) -> np.ndarray:
        shadows = np.zeros(self.size[::-1], np.float32)
        for prop in props:
            for part in prop.slices:
                corners = prop.corners(part.height)[:, :2] - SUN[:2] / SUN[2] * part.height
                if laid := laid_on(part, self.pixels(corners), self.size):
                    np.maximum(shadows[laid[0]], laid[2], out=shadows[laid[0]])
        return cv2.GaussianBlur(shadows, (0, 0), 0.07 * self.detail)
