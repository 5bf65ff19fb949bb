"""Where a camera was and which way it looked, as far as its metadata tells."""

import math
from dataclasses import dataclass

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.lens import Lens
from skyspeck.media.plane import wrapped
from skyspeck.media.resizing import Size

LOWEST_RAY = 10.0  # degrees under the horizon; there one degree of pitch moves a spot by half the height
LOWEST_HEIGHT = 0.5  # metres
NEAR_HORIZON = f"the line of sight is less than {LOWEST_RAY:.0f} degrees below the horizon"
TOO_LOW = "the camera is not above the take-off point (give its height above the ground with --height)"

# Standard deviations of what a drone without RTK records.
GPS_ERROR = 1.5  # metres, along each axis
YAW_ERROR = 3.0  # degrees
TILT_ERROR = 1.0  # degrees

_MISSING = {
    "lon": "no GPS position",
    "height": "no height above the ground (give --height)",
    "pitch": "no camera pitch (give --pitch; -90 is straight down)",
    "yaw": "no camera yaw (give --yaw)",
    "lens": "no focal length that fits the image (give --fov)",
}
_ONLY_ALTITUDE = "an altitude but no height above the ground (give --height or --takeoff)"


class NoPosition(SkyspeckError):
    """The pose is incomplete or its geometry is unsound. The message is the reason."""


@dataclass(frozen=True)
class Pose:
    """Degrees and metres. None stands for what the metadata does not say."""

    lon: float | None = None
    lat: float | None = None
    height: float | None = None  # above the take-off point
    altitude: float | None = None  # above sea level or the ellipsoid, whichever the drone uses
    yaw: float | None = None  # clockwise from north
    pitch: float | None = None  # up from level: -90 is straight down
    roll: float = 0.0
    lens: Lens | None = None
    orientation: int = 1  # EXIF's code for how the upright image lies on the sensor
    home: tuple[float, float] | None = None  # lon and lat of the take-off point
    gps_error: float = GPS_ERROR
    yaw_error: float = YAW_ERROR

    @property
    def located(self) -> bool:
        return self.lon is not None

    @property
    def tilt(self) -> float | None:
        """Degrees from straight down."""
        return None if self.pitch is None else abs(self.pitch + 90)

    def require(self, *fields: str) -> None:
        """Raise NoPosition, naming every one of these fields that is unknown."""
        texts = _MISSING if self.altitude is None else _MISSING | {"height": _ONLY_ALTITUDE}
        if missing := [texts[field] for field in fields if getattr(self, field) is None]:
            raise NoPosition(f"the metadata holds {', '.join(missing)}")

    def ground_resolution(self, size: Size) -> float:
        """Metres a pixel at the image's centre, across the line of sight, on ground level with take-off."""
        self.require("height", "pitch", "lens")
        assert self.height is not None and self.tilt is not None and self.lens is not None
        if self.height < LOWEST_HEIGHT:
            raise NoPosition(TOO_LOW)
        if self.tilt > 90 - LOWEST_RAY:
            raise NoPosition(NEAR_HORIZON)
        return self.height / math.cos(math.radians(self.tilt)) / (self.lens.focal * max(size))


def number(value: object, limit: float = 1e5) -> float | None:
    """A metadata value as a number, or None where it is absent, damaged or larger than `limit`."""
    try:
        parsed = float(value)  # type: ignore[arg-type]
    except TypeError, ValueError, ZeroDivisionError:
        return None
    return parsed if abs(parsed) <= limit else None


def gps_fix(lon: object, lat: object) -> tuple[float, float] | None:
    """Longitude and latitude, unless they are damaged or the 0, 0 that stands for no fix."""
    x, y = number(lon, 180), number(lat, 89.9)
    return None if x is None or y is None or x == y == 0 else (x, y)


def gimbal_angles(yaw: object, pitch: object, roll: object) -> tuple[float | None, float | None, float]:
    """Yaw, pitch and roll, with the half turn undone that some models add to both yaw and roll."""
    heading, slope, bank = number(yaw, 720), number(pitch, 180), wrapped(number(roll, 360) or 0.0)
    if abs(bank) <= 90:
        return heading, slope, bank
    if slope is not None and slope < -80:  # the gimbal has swung just past straight down
        slope = -180 - slope
    return None if heading is None else wrapped(heading + 180), slope, wrapped(bank + 180)
