"""A terrain model: a raster of ground elevations, read by window."""

from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
from rasterio.warp import transform
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.geotiff import naming_faults, open_geotiff
from skyspeck.media.plane import METRES_A_FOOT, Plane
from skyspeck.media.pose import LOWEST_HEIGHT, NoPosition, Pose

LARGEST_READ = 2048  # cells a side; a larger window is read at reduced resolution
MARCH_STEPS = (256, 16)  # samples along a line of sight, then within the step where it met the ground
ON_EARTH = (-990, 9000)  # metres; other values mark holes, such as a -9999 that the file does not declare
RAYS_AT_ONCE = 4096
# A barometer drifts with the weather, and RTK counts from the ellipsoid where most models use sea level.
ALTITUDE_ERROR = 20.0  # metres, a standard deviation
TAKEOFF_SLACK = 10.0  # metres by which a take-off point may lie outside the model's range of elevations


class Terrain:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, Lock()
        with naming_faults(path, "terrain model"):
            self._raster = open_geotiff(path)
            crs = self._raster.crs
        if not crs or not (crs.is_projected or crs.is_geographic) or self._raster.count > 2:
            raise SkyspeckError(f"{path} is no terrain model: that is one band of elevations, with a CRS")
        whole = self._read(Window(0, 0, self._raster.width, self._raster.height))
        if np.isnan(whole).all():
            raise SkyspeckError(f"{path} holds no elevations")
        self.lowest, self.highest = float(np.nanmin(whole)), float(np.nanmax(whole))

    def camera_elevation(
        self, pose: Pose, height: float | None, takeoff: float | None
    ) -> tuple[float, float]:
        """A camera's elevation in the model's heights, and its error, from the best evidence at hand."""
        assert pose.lon is not None and pose.lat is not None
        beneath = self._elevation_at(pose.lon, pose.lat)
        if takeoff is None and pose.home and not np.isnan(at_home := self._elevation_at(*pose.home)):
            takeoff = at_home
        if height is not None:
            if np.isnan(beneath):
                raise NoPosition("the terrain model does not cover the ground beneath the camera")
            return beneath + height, 0.0
        if takeoff is not None and pose.height is not None:
            elevation, error = takeoff + pose.height, 0.0
        elif pose.altitude is not None and self._could_take_off(pose):
            elevation, error = pose.altitude, ALTITUDE_ERROR
        else:
            raise NoPosition("the metadata holds no altitude that fits the terrain model (give --takeoff)")
        if elevation < beneath + LOWEST_HEIGHT:
            raise NoPosition("the camera lies under the terrain model (give --takeoff)")
        return elevation, error

    def drops(self, plane: Plane, camera: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """How far each line of sight falls before it meets the ground, `[N]`; NaN if it never does."""
        drops = np.full(len(slopes), np.nan)
        sound = np.flatnonzero(np.isfinite(slopes[:, 0]))
        for start in range(0, len(sound), RAYS_AT_ONCE):
            rows = sound[start : start + RAYS_AT_ONCE]
            drops[rows] = self._march(plane, camera, slopes[rows])
        return drops

    def elevations(self, plane: Plane, places: np.ndarray) -> np.ndarray:
        """Ground elevation at places `[..., 2]` that lie within a few kilometres; NaN outside the model."""
        flat = places.reshape(-1, 2)
        # Over such distances a map projection is affine, so three points stand for all.
        anchor, span = flat[0], 100.0
        xs, ys = transform("EPSG:4326", self._raster.crs, *plane.lonlat(anchor + span * np.eye(3, 2, -1)).T)
        known = (
            np.column_stack([xs, ys, np.ones(3)]) @ np.reshape(tuple(~self._raster.transform), (3, 3))[:2].T
        )
        cells = known[0] + (flat - anchor) / span @ (known[1:] - known[0])
        extent = np.array([self._raster.width, self._raster.height])
        inside = ((cells >= 0) & (cells <= extent)).all(1)
        found = np.full(len(flat), np.nan)
        if inside.any():
            cells = cells[inside]
            first = (cells.min(0) - 1).astype(int).clip(0)
            sides = np.minimum(cells.max(0).astype(int) + 2, extent) - first
            grid = self._read(Window(*first, *sides))
            at = (cells - first) * grid.shape[::-1] / sides - 0.5
            found[inside] = map_coordinates(grid, at.T[::-1], order=1, mode="nearest")
        return found.reshape(places.shape[:-1])

    def _march(self, plane: Plane, camera: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        rays, slack = np.arange(len(slopes)), TAKEOFF_SLACK + 0.05 * (self.highest - self.lowest)
        near = np.full(len(slopes), max(0.0, camera[2] - self.highest - slack))
        far = np.full(len(slopes), camera[2] - self.lowest + slack)
        for steps in MARCH_STEPS:
            drops = np.linspace(near, far, steps, axis=1)  # [N, steps]
            ground = self.elevations(plane, camera[:2] + drops[..., None] * slopes[:, None])
            clearance = camera[2] - drops - ground
            under = (clearance[:, 1:] <= 0).argmax(1) + 1
            near, far = drops[rays, under - 1], drops[rays, under]
            above, below = clearance[rays, under - 1], clearance[rays, under]
            if steps == MARCH_STEPS[0]:
                met = (above > 0) & (below <= 0)  # not so where it came out of a hole in the model
        share = above / np.where(above > below, above - below, np.inf)
        return np.where(met, near + (far - near) * share.clip(0, 1), np.nan)

    def _could_take_off(self, pose: Pose) -> bool:
        """Whether the altitude, less the height, is an elevation that the model has."""
        if pose.height is None or pose.altitude is None:
            return True
        return self.lowest - TAKEOFF_SLACK <= pose.altitude - pose.height <= self.highest + TAKEOFF_SLACK

    def _elevation_at(self, lon: float, lat: float) -> float:
        return float(self.elevations(Plane(lon, lat), np.zeros((1, 2)))[0])

    def _read(self, window: Window) -> np.ndarray:
        """Elevations in metres, NaN for nodata."""
        raster = self._raster
        shape = min(window.height, LARGEST_READ), min(window.width, LARGEST_READ)
        with self._lock, naming_faults(self.path, "terrain model"):
            cells = raster.read(1, window=window, out_shape=shape, masked=True, out_dtype="float32")
        in_feet = any(unit in (raster.units[0] or "").lower() for unit in ("ft", "foot", "feet"))
        metres = (cells.filled(np.nan) * raster.scales[0] + raster.offsets[0]) * (
            METRES_A_FOOT if in_feet else 1
        )
        return np.where((metres > ON_EARTH[0]) & (metres < ON_EARTH[1]), metres, np.nan)


def open_terrain(path: Path) -> Terrain:
    """The model in a file, opened once however many frames use it."""
    if not path.is_file():
        raise SkyspeckError(f"the terrain model {path} does not exist")
    return _opened(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(2)
def _opened(path: Path, modified: int) -> Terrain:
    return Terrain(path)
