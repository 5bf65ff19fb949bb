"""The pose in one cue of DJI's subtitles, in each of their dialects."""

import math
import re

from skyspeck.media.lens import Lens
from skyspeck.media.plane import METRES_A_FOOT
from skyspeck.media.pose import GPS_ERROR, Pose, gimbal_angles, gps_fix, number

MAX_CUE_LENGTH = 4000  # characters; the longest dialect writes about 600
VIDEO_FOCAL_ERROR = 0.06  # video modes crop the sensor by amounts that the telemetry leaves out
METRES_A_DEGREE = 111_000

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,15})?"
# "[rel_alt: 1.3 abs_alt: 132.8]", "BAROMETER:0.3M", "H 85.80m", "H=1.5m"
_FIELD = re.compile(rf"(?<![\w.])([a-z_]+) ?[:=( ] ?({_NUMBER}) ?(ft)?")
# "GPS(149.0251,-20.2533,16)", "G.PRY (-24.4°, 0.0°, 110.4°)"
_GROUP = re.compile(r"(?<![\w.])(gps|rtk|home|g\.pry) ?\(([^()]*)\)")
_HEIGHT_NAMES = ("rel_alt", "h", "barometer", "hb")


def cue_pose(text: str) -> Pose:
    text = " ".join(text[:MAX_CUE_LENGTH].lower().split())
    fields = {
        name: str(float(value) * METRES_A_FOOT) if feet else value
        for name, value, feet in _FIELD.findall(text)
    }
    groups = {name: inside.split(",") for name, inside in _GROUP.findall(text)}
    triple = groups.get("rtk") or groups.get("gps") or []
    latitude_first = len(triple) == 3 and triple[2].rstrip().endswith("m")  # the Matrice 300's mark
    written = _lon_lat(triple, latitude_first) or (
        fields.get("longitude", fields.get("longtitude", "")),
        fields.get("latitude", ""),
    )
    lon, lat = gps_fix(*written) or (None, None)
    angles = _numbers(groups.get("g.pry", []))
    pitch, roll, yaw = (
        angles if len(angles) == 3 else (fields.get(f"gb_{axis}") for axis in ("pitch", "roll", "yaw"))
    )
    # Four decimals of a degree are steps of 11 m, and rounding spreads evenly over a step.
    step = METRES_A_DEGREE * 10.0 ** -max(len(value.partition(".")[2]) for value in written)
    return Pose(
        lon,
        lat,
        number(next((fields[name] for name in _HEIGHT_NAMES if name in fields), None)),
        # A bare "altitude" is above sea level on some models, so it cannot stand for the height.
        number(fields.get("abs_alt", fields.get("altitude"))),
        *gimbal_angles(yaw, pitch, roll),
        lens=_lens(fields),
        home=gps_fix(*(_lon_lat(groups.get("home", []), latitude_first) or ("", ""))),
        gps_error=math.hypot(GPS_ERROR, step / math.sqrt(12)) if lon is not None else GPS_ERROR,
    )


def _numbers(parts: list[str]) -> list[str]:
    return [found[0] if (found := re.search(_NUMBER, part)) else "" for part in parts]


def _lon_lat(parts: list[str], latitude_first: bool) -> tuple[str, str] | None:
    if len(parts) < 2:
        return None
    lon, lat = _numbers(parts[1::-1] if latitude_first else parts[:2])
    return (lat, lon) if abs(number(lat) or 0) > 90 else (lon, lat)


def _lens(fields: dict[str, str]) -> Lens | None:
    """`focal_len` is a 35 mm equivalent: millimetres where it has decimals, and tenths where it has none."""
    written = fields.get("focal_len", "0")
    millimetres = float(written) if "." in written or float(written) < 100 else float(written) / 10
    # The cue does not say whether its focal length includes a digital zoom.
    zoomed = float(fields.get("dzoom_ratio", 1)) not in (0, 1, 10000)
    if zoomed or not 5 < millimetres < 3000:
        return None
    return Lens.from_equivalent(millimetres, error=VIDEO_FOCAL_ERROR)
