"""The state of all tracks at once: a Kalman filter for each axis of each centre, in a moving picture.

Noise is stated in sides of the object's own box, so one setting serves a person of 8 pixels and a bus of 300,
and in seconds, so it serves any frame rate and any run of dropped frames.
"""

from dataclasses import dataclass, fields

import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.tracking.camera import carry

JITTER, JITTER_PIXELS = 0.08, 0.7  # how far a detector's box strays
FIRST_SPEED = 5.0  # sides a second that a new object may be doing
SWERVE = 2.0  # sides a second by which speed changes in a second
CREEP = 0.2  # sides by which an unseen, standing object strays in a second
STANDING = 0.35  # sides from its anchor within which an object counts as standing
ANCHOR_SECONDS = 1.0
SIZE_GAIN = 0.4
EDGE = 2.0  # pixels from the frame's border within which a box counts as cut by it


@dataclass(eq=False)
class Tracks:
    serial: np.ndarray  # [N] in order of birth
    centre: np.ndarray  # [N, 2] pixels of the current frame
    size: np.ndarray  # [N, 2]
    velocity: np.ndarray  # [N, 2] pixels a second over the ground
    anchor: np.ndarray  # [N, 2] the place on the ground where it has lately been
    centre_variance: np.ndarray  # [N, 2]
    covariance: np.ndarray  # [N, 2] of centre with velocity
    velocity_variance: np.ndarray  # [N, 2]
    cut: np.ndarray  # [N, 4] which sides of its last box lay on the frame's border
    unseen: np.ndarray  # [N] seconds since its last box
    lost: np.ndarray  # [N] whether it had no box in the frame before
    sightings: np.ndarray  # [N] boxes at or above the threshold
    evidence: np.ndarray  # [N] how far above it they were, summed over time
    votes: np.ndarray  # [N, classes] summed scores

    @classmethod
    def born(cls, serial: np.ndarray, boxes: np.ndarray, cut: np.ndarray, classes: int) -> Tracks:
        count, size = len(boxes), sizes(boxes)
        return cls(
            serial=serial,
            centre=centres(boxes),
            size=size,
            velocity=np.zeros((count, 2)),
            anchor=centres(boxes),
            centre_variance=jitter(size),
            covariance=np.zeros((count, 2)),
            velocity_variance=(FIRST_SPEED * _side(size)) ** 2 * np.ones(2),
            cut=cut,
            unseen=np.zeros(count),
            lost=np.zeros(count, bool),
            sightings=np.zeros(count, np.int64),
            evidence=np.zeros(count),
            votes=np.zeros((count, classes)),
        )

    def __len__(self) -> int:
        return len(self.serial)

    def __getitem__(self, rows: np.ndarray) -> Tracks:
        return Tracks(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: Tracks) -> Tracks:
        return Tracks(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )

    @property
    def boxes(self) -> np.ndarray:
        return np.hstack([self.centre - self.size / 2, self.centre + self.size / 2])

    @property
    def standing(self) -> np.ndarray:
        return np.hypot(*(self.centre - self.anchor).T) < STANDING * _side(self.size)[:, 0]

    def advance(self, seconds: float) -> None:
        """Move each object on by its own speed. One that was lost while standing is taken to stay."""
        side = _side(self.size)
        self.lost = self.unseen > 0
        step = np.where(self.lost & self.standing, 0.0, seconds)[:, None]
        swerve = (SWERVE * side) ** 2 * step
        self.centre += self.velocity * step
        self.centre_variance += step * (2 * self.covariance + step * (self.velocity_variance + swerve / 3))
        self.centre_variance += (CREEP * side) ** 2 * (seconds - step)
        self.covariance += step * (self.velocity_variance + swerve / 2)
        self.velocity_variance += swerve
        self.unseen += seconds

    def follow_camera(self, motion: np.ndarray, parallax: float) -> None:
        """Restate everything in the next frame's pixels, doubting a `parallax` share of the motion."""
        centre = carry(self.centre, motion)
        across, down = (carry(self.centre + step, motion) - centre for step in np.eye(2))
        self.velocity = across * self.velocity[:, :1] + down * self.velocity[:, 1:]
        self.size *= np.column_stack([np.hypot(*across.T), np.hypot(*down.T)])
        self.centre_variance += parallax**2 * ((centre - self.centre) ** 2).sum(1, keepdims=True)
        self.centre, self.anchor = centre, carry(self.anchor, motion)

    def residuals(
        self, rows: np.ndarray, boxes: np.ndarray, cut: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far each box lies from its track, `[M, 2]`, and on which axes both are whole.

        An object that enters or leaves the frame is measured by its uncut side, as its centre is not seen.
        """
        offsets, cut = boxes - self.boxes[rows], cut | self.cut[rows]
        low, high = cut[:, :2], cut[:, 2:]
        weight_of_high = np.where(low == high, 0.5, low)
        return offsets[:, :2] * (1 - weight_of_high) + offsets[:, 2:] * weight_of_high, ~(low | high)

    def correct(self, rows: np.ndarray, boxes: np.ndarray, cut: np.ndarray) -> None:
        """Take in one box for each of these tracks."""
        residual, whole = self.residuals(rows, boxes, cut)
        centre_variance, covariance = self.centre_variance[rows], self.covariance[rows]
        spread = centre_variance + jitter(self.size[rows])
        gain, speed_gain = centre_variance / spread, covariance / spread
        centre = self.centre[rows] + gain * residual
        regrown = np.where(whole, 0, centres(boxes) - centre)  # a cut box is taken as it is; that is no move
        self.centre[rows] = centre + regrown
        self.size[rows] += np.where(whole, SIZE_GAIN, 1) * (sizes(boxes) - self.size[rows])
        self.velocity[rows] += speed_gain * residual
        self.velocity_variance[rows] -= speed_gain * covariance
        self.covariance[rows] *= 1 - gain
        self.centre_variance[rows] *= 1 - gain
        pull = -np.expm1(-self.unseen[rows, None] / ANCHOR_SECONDS)
        self.anchor[rows] += regrown + pull * (centre - self.anchor[rows])
        self.cut[rows], self.unseen[rows] = cut, 0


def jitter(size: np.ndarray) -> np.ndarray:
    """The variance of a detected centre, `[N, 2]`."""
    return (JITTER * size) ** 2 + JITTER_PIXELS**2


def cut_sides(boxes: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    return np.hstack([boxes[:, :2] < EDGE, boxes[:, 2:] > np.subtract(frame_size, EDGE)])


def _side(size: np.ndarray) -> np.ndarray:
    return np.sqrt(size.prod(1, keepdims=True))
