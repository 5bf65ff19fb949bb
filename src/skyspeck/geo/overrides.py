"""What a user can tell about a flight where its metadata is silent or wrong."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.media.lens import Lens
from skyspeck.media.pose import YAW_ERROR, Pose

if TYPE_CHECKING:
    from skyspeck.geo.terrain import Terrain

_RANGES = {
    "height": (0.5, 20_000),
    "pitch": (-135, 90),
    "yaw": (-360, 360),
    "fov": (0.5, 170),
    "takeoff": (-1000, 9000),
}


@dataclass(frozen=True)
class Overrides:
    """Degrees and metres. Each value that is given holds for every photo or frame."""

    height: float | None = None  # of the camera, above the ground beneath it
    pitch: float | None = None  # -90 is straight down
    yaw: float | None = None  # clockwise from north
    fov: float | None = None  # across the image's long side
    terrain: str | Path | None = None  # a raster of ground elevations
    takeoff: float | None = None  # elevation of the take-off point

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not lowest <= value <= highest:
                raise SkyspeckError(f"--{name} must lie between {lowest} and {highest}, not {value}")
        self.open_terrain()  # a bad file is refused before any work

    def open_terrain(self) -> Terrain | None:
        if self.terrain is None:
            return None
        require_extra("geo", "a terrain model")
        from skyspeck.geo.terrain import open_terrain

        return open_terrain(Path(self.terrain))

    def apply(self, pose: Pose) -> Pose:
        given = {
            name: value for name in ("height", "pitch", "yaw") if (value := getattr(self, name)) is not None
        }
        if pose.height is None and pose.altitude is not None and self.takeoff is not None:
            given.setdefault("height", pose.altitude - self.takeoff)
        if self.yaw is not None:
            given["yaw_error"] = YAW_ERROR
        return replace(pose, lens=Lens.from_fov(self.fov) if self.fov else pose.lens, **given)


NO_OVERRIDES = Overrides()
