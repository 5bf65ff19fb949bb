"""Things that stand on the ground, as flat slices stacked at their heights, so that they show parallax."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

SUN = np.array([-0.42, 0.36, 0.83])  # towards the sun: east, north, up


@dataclass(frozen=True, eq=False)
class Slice:
    height: float
    colour: np.ndarray  # [H, W, 3] float32, 0 to 255; columns run forwards and rows to the right
    cover: np.ndarray  # [H, W] float32, 0 to 1


@dataclass(frozen=True, eq=False)
class Prop:
    place: np.ndarray  # east and north of its centre
    heading: float  # radians, anticlockwise from east
    extent: tuple[float, float]  # metres that the slices span, forwards and sideways
    slices: list[Slice]  # lowest first
    label: str | None = None  # the class of an object that a detector should find

    def corners(self, height: float) -> np.ndarray:
        """Where the corners of a slice lie, `[4, 3]`, clockwise from the slice's top left."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        offsets = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) * self.extent / 2
        return np.column_stack([self.place + offsets @ [[cos, sin], [-sin, cos]], np.full(4, height)])

    @cached_property
    def outline(self) -> np.ndarray:
        """Places `[N, 3]` on the hull of every slice: their bounds in a photo are the prop's box."""
        hulls = []
        for part in self.slices:
            hull = cv2.convexHull(np.argwhere(part.cover > 0.5).astype(np.int32)).reshape(-1, 2)
            top_left, top_right, _, bottom_left = self.corners(part.height)
            hulls.append(
                top_left + (hull + 0.5) / part.cover.shape @ [bottom_left - top_left, top_right - top_left]
            )
        return np.vstack(hulls)


def sprite_grid(extent: tuple[float, float], detail: float) -> tuple[np.ndarray, np.ndarray]:
    """Metres forwards and to the right of the centre, for each of `detail` pixels a metre."""
    axes = [
        (np.arange(n := math.ceil(side * detail), dtype=np.float32) + 0.5 - n / 2) * side / n
        for side in extent
    ]
    forwards, right = np.meshgrid(*axes)
    return forwards, right


def sunlight(relief: np.ndarray, detail: float, heading: float) -> np.ndarray:
    """The cosine between the sun and each pixel of a surface whose heights are `relief`."""
    cos, sin = math.cos(heading), math.sin(heading)
    rise_right, rise_forwards = np.gradient(relief, 1 / detail)
    facing = (
        SUN[2] - rise_forwards * (SUN[0] * cos + SUN[1] * sin) - rise_right * (SUN[0] * sin - SUN[1] * cos)
    )
    return (facing / np.sqrt(1 + rise_forwards**2 + rise_right**2)).clip(0).astype(np.float32)


def noise(rng: np.random.Generator, shape: tuple[int, ...], *grains: float) -> np.ndarray:
    """Smooth noise of about unit spread, with blotches of each of these sizes in pixels."""
    total = np.zeros(shape[:2], np.float32)
    for grain in grains:
        coarse = rng.standard_normal([int(side / max(grain, 1)) + 2 for side in shape[:2]], np.float32)
        total += cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return total / np.float32(math.sqrt(len(grains)))


def blend(under: np.ndarray, colour: np.ndarray | tuple[float, ...], cover: np.ndarray) -> np.ndarray:
    """`colour` laid over `under` where `cover` is 1."""
    return under + (np.asarray(colour, np.float32) - under) * cover[..., None]


def laid_on(
    part: Slice, corners: np.ndarray, size: tuple[int, int]
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray] | None:
    """The window of an image that a slice fills with its corners at these pixels; its colour; its cover."""
    first = np.floor(corners.min(0)).astype(int).clip(0)
    last = np.minimum(np.ceil(corners.max(0)).astype(int), size)
    if (last <= first).any():
        return None
    rows, columns = part.cover.shape
    own = np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], np.float32)
    # OpenCV counts from the middle of the first pixel, and everything else here from its corner.
    warp = cv2.getPerspectiveTransform(own - 0.5, (corners - first - 0.5).astype(np.float32))
    sides = (last - first).tolist()
    colour = cv2.warpPerspective(part.colour, warp, sides, borderMode=cv2.BORDER_REPLICATE)
    return np.s_[first[1] : last[1], first[0] : last[0]], colour, cv2.warpPerspective(part.cover, warp, sides)
