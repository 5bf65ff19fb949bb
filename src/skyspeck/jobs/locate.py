"""Where one pixel of a photo or a GeoTIFF lies on the ground."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import pixel_positions
from skyspeck.media.frame import is_raster, open_frame
from skyspeck.media.photo_pose import read_pose
from skyspeck.media.pose import NoPosition


@dataclass(frozen=True)
class Location:
    lon: float
    lat: float
    error_m: float  # a radius that should hold the true position 95 times in 100


def locate(
    photo: str | Path,
    x: float,
    y: float,
    *,
    height: float | None = None,
    pitch: float | None = None,
    yaw: float | None = None,
    fov: float | None = None,
    terrain: str | Path | None = None,
    takeoff: float | None = None,
) -> Location:
    """The ground position of pixel `x, y` of the upright image, counted from its top left corner.

    Raises SkyspeckError, with the reason, where the pose is incomplete or the geometry is unsound.
    """
    overrides = Overrides(height, pitch, yaw, fov, terrain, takeoff)
    with open_frame(local_path(photo)) as frame:
        pixel = np.array([[x, y]], float)
    if not (0 <= x <= frame.width and 0 <= y <= frame.height):
        raise SkyspeckError(
            f"{x:g}, {y:g} lies outside {photo}, which is {frame.width} by {frame.height} pixels"
        )
    if frame.georeference:
        lon, lat = frame.georeference.lonlat(pixel)[0].tolist()
        return Location(lon, lat, frame.georeference.ground_resolution)
    if is_raster(photo):
        raise NoPosition(f"no position in {photo}: the raster is not georeferenced")
    positions = pixel_positions(read_pose(Path(photo)), (frame.width, frame.height), pixel, overrides)
    if positions.reason:
        raise NoPosition(f"no position in {photo}: {positions.reason}")
    return Location(*positions.rows[0].tolist())
