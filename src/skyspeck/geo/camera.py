"""A camera above the ground: from pixels to places, and back."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.geo.overrides import NO_OVERRIDES, Overrides
from skyspeck.media.lens import Lens
from skyspeck.media.orientation import to_sensor
from skyspeck.media.plane import Plane
from skyspeck.media.pose import LOWEST_HEIGHT, LOWEST_RAY, TILT_ERROR, TOO_LOW, NoPosition, Pose
from skyspeck.media.resizing import Size

if TYPE_CHECKING:
    from skyspeck.geo.terrain import Terrain

USEFUL_SLOPE = 3.5  # metres out for each metre down, beyond which views are not matched or drawn

# Standard deviations of the drop from the camera to a spot.
HEIGHT_ERROR = 1.0  # metres: the barometer, or a terrain model
RELIEF = 0.08  # without a terrain model: metres of rise or fall for each metre from the camera


@dataclass(frozen=True, eq=False)
class Camera:
    """Places are metres east, north and up in `plane`. Without a terrain model the ground is at up = 0."""

    pose: Pose
    lens: Lens
    size: Size
    plane: Plane
    position: np.ndarray  # [3]
    rotation: np.ndarray  # [3, 3], its columns the sensor's right, down and ahead
    terrain: Terrain | None = None
    height_error: float = HEIGHT_ERROR

    @classmethod
    def from_pose(cls, pose: Pose, size: Size, overrides: Overrides = NO_OVERRIDES) -> Camera:
        """Raises NoPosition where the pose is incomplete or not above the ground."""
        pose, terrain = overrides.apply(pose), overrides.open_terrain()
        pose.require("lon")  # no option mends this one, so the others are not worth listing
        pose.require(*([] if terrain else ["height"]), "pitch", "yaw", "lens")
        assert pose.lon is not None and pose.lat is not None and pose.lens is not None
        assert pose.yaw is not None and pose.pitch is not None
        if terrain:
            up, up_error = terrain.camera_elevation(pose, overrides.height, overrides.takeoff)
        elif (up := pose.height or 0.0) < LOWEST_HEIGHT:
            raise NoPosition(TOO_LOW)
        else:
            up_error = 0.0
        plane, position = Plane(pose.lon, pose.lat), np.array([0.0, 0.0, up])
        rotation = gimbal_rotation(pose.yaw, pose.pitch, pose.roll)
        return cls(
            pose, pose.lens, size, plane, position, rotation, terrain, math.hypot(HEIGHT_ERROR, up_error)
        )

    def in_plane(self, plane: Plane) -> Camera:
        place = plane.metres(self.plane.lonlat(self.position[:2]))
        return replace(self, plane=plane, position=np.append(place, self.position[2]))

    def directions(self, pixels: np.ndarray) -> np.ndarray:
        return self.lens.directions(pixels, self.size, self.pose.orientation)

    def slopes(self, pixels: np.ndarray) -> np.ndarray:
        """Metres east and north for each metre of drop, `[N, 2]`; NaN near or above the horizon."""
        rays = self.directions(pixels) @ self.rotation[:, :2].T + self.rotation[:, 2]
        steep = -rays[:, 2] >= math.sin(math.radians(LOWEST_RAY)) * np.linalg.norm(rays, axis=1)
        return rays[:, :2] / np.where(steep, -rays[:, 2], np.nan)[:, None]

    def ground(self, pixels: np.ndarray) -> np.ndarray:
        """Where the lines of sight meet the ground, `[N, 3]`; NaN where they do not."""
        slopes = self.slopes(pixels)
        if self.terrain:
            drops = self.terrain.drops(self.plane, self.position, slopes)
        else:
            drops = np.where(np.isnan(slopes[:, 0]), np.nan, self.position[2])
        return self.position + np.column_stack([slopes * drops[:, None], -drops])

    def project(self, places: np.ndarray) -> np.ndarray:
        """Places `[N, 3]` to pixels `[N, 2]`; NaN behind the camera."""
        local = (places - self.position) @ self.rotation
        directions = local[:, :2] / np.where(local[:, 2:] > 0, local[:, 2:], np.nan)
        return self.lens.pixels(directions, self.size, self.pose.orientation)

    def sees(self, places: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Whether each place lies in the image, by at least `margin` pixels."""
        pixels = self.project(places)
        return np.minimum(pixels, self.size - pixels).min(1) >= margin

    @cached_property
    def footprint(self) -> np.ndarray:
        """Places `[N, 3]` spread over the ground in view, out to where detail is lost; perhaps none."""
        grid = np.stack(np.meshgrid(*(np.linspace(0, side, 7) for side in self.size)), -1).reshape(-1, 2)
        places = self.ground(grid)
        reach = np.linalg.norm(places[:, :2] - self.position[:2], axis=1)
        return places[reach <= USEFUL_SLOPE * (self.position[2] - places[:, 2])]

    def resolution(self, places: np.ndarray) -> np.ndarray:
        """Metres a pixel at each place, across the line of sight."""
        return (places - self.position) @ self.rotation[:, 2] / (self.lens.focal * max(self.size))

    def errors(self, places: np.ndarray) -> np.ndarray:
        """Twice the root-mean-square error of each place: a radius that should hold 95% of true positions."""
        offsets = places - self.position
        reach, drop = np.hypot(offsets[:, 0], offsets[:, 1]), -offsets[:, 2]
        distance = np.hypot(reach, drop)
        cosine = offsets @ self.rotation[:, 2] / distance
        # A focal length that is 1% out turns a ray by 1% of sin x cos of its angle from the optical axis.
        lens_variance = self.lens.focal_error**2 * cosine**2 * (1 - cosine**2)
        tilt_variance = math.radians(TILT_ERROR) ** 2
        drop_variance = self.height_error**2 + (0 if self.terrain else (RELIEF * distance) ** 2)
        return 2 * np.sqrt(
            2 * self.pose.gps_error**2
            + (reach / drop) ** 2 * drop_variance
            + (reach * math.radians(self.pose.yaw_error)) ** 2
            + distance**2 * tilt_variance  # across the line of sight
            + (distance**2 / drop) ** 2 * (tilt_variance + lens_variance)  # along it
        )

    def feet(self, boxes: np.ndarray) -> np.ndarray:
        """The pixel where each box's object stands: its centre from above, its lower edge from the side.

        In between, the object is taken to be as deep as it is tall.
        """
        down = -self.rotation[2]
        in_image = down[:2] @ to_sensor(self.pose.orientation)
        return centres(boxes) + sizes(boxes) / 2 * in_image / (np.linalg.norm(in_image) + abs(down[2]))


def gimbal_rotation(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """DJI's angles, applied in that order, as the columns right, down and ahead in east, north and up."""
    (sin_y, sin_p, sin_r), (cos_y, cos_p, cos_r) = (
        f(np.radians([yaw, pitch, roll])) for f in (np.sin, np.cos)
    )
    ahead = np.array([sin_y * cos_p, cos_y * cos_p, sin_p])
    right = np.array([cos_y, -sin_y, 0.0])
    down = np.array([sin_y * sin_p, cos_y * sin_p, -cos_p])
    return np.column_stack([cos_r * right + sin_r * down, cos_r * down - sin_r * right, ahead])
