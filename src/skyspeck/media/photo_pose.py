"""A photo's pose, from EXIF and from the XMP that DJI's drones write."""

import functools
import logging
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from skyspeck.media.lens import Lens
from skyspeck.media.orientation import swaps_sides
from skyspeck.media.photo import DAMAGE_ERRORS, open_photo
from skyspeck.media.plane import wrapped
from skyspeck.media.pose import NoPosition, Pose, gimbal_angles, gps_fix, number
from skyspeck.media.resizing import Size
from skyspeck.media.xmp import xmp_properties

log = logging.getLogger(__name__)

RTK_FIXED = "50"
RTK_ERROR = 0.1  # metres, with the offsets of antenna and shutter
AIRCRAFT_YAW_ERROR = 6.0  # degrees, where the aircraft's heading stands for the camera's
# The Mini family's gimbal cannot pan. It points where the aircraft does, and its yaw is written as 0.
FIXED_YAW_CAMERAS = ("FC7203", "FC7303", "FC7503", "FC7703")
# This viewer saves a photo only to turn its pixels. It signs the XMP, and keeps the gimbal's angles.
TURNING_TOOL = "Windows Photo Viewer"
TURNED_YAW_ERROR = 60.0  # degrees: `error_m` then reaches to where a spot lies if the photo was turned back
ONE_INCH_WIDTH = 5472  # DJI's 3:2 sensor, which also writes 16:9 at this width and 4:3 at the next
ONE_INCH_CROPS = (ONE_INCH_WIDTH, 4864)

Tags = Mapping[int, Any]


def read_pose(path: Path) -> Pose:
    """The pose in a photo's header. What is missing or damaged is left unknown."""
    with open_photo(path) as image:
        return image_pose(image)


def photo_ground_resolution(image: Image.Image) -> float | None:
    """Metres a pixel at the centre of an open photo, where its metadata tells."""
    try:
        return image_pose(image).ground_resolution(image.size) if "xmp" in image.info else None
    except NoPosition:
        return None


def image_pose(image: Image.Image) -> Pose:
    main, exif, gps = _exif_blocks(image)
    packet = image.info.get("xmp")
    xmp = xmp_properties(packet) if isinstance(packet, bytes) else {}
    fix = _exif_fix(gps) or gps_fix(xmp.get("GpsLongitude", xmp.get("GpsLongtitude")), xmp.get("GpsLatitude"))
    lon, lat = fix or (None, None)
    yaw, pitch, roll = gimbal_angles(*(xmp.get(f"Gimbal{axis}Degree") for axis in ("Yaw", "Pitch", "Roll")))
    pose = Pose(
        lon,
        lat,
        height=number(xmp.get("RelativeAltitude")),
        altitude=number(xmp["AbsoluteAltitude"]) if "AbsoluteAltitude" in xmp else _exif_altitude(gps),
        yaw=yaw,
        pitch=pitch,
        roll=roll,
        lens=_lens(_stored_size(image, main), exif, xmp),
        orientation=int(number(main.get(Base.Orientation), 8) or 1),
    )
    silent_gimbal = yaw == pitch == roll == 0  # as a Mini 2 may write, wherever its camera points
    if silent_gimbal:
        pose = replace(pose, pitch=None)
    if silent_gimbal or (not yaw and str(main.get(Base.Model)).startswith(FIXED_YAW_CAMERAS)):
        pose = replace(pose, yaw=number(xmp.get("FlightYawDegree"), 720), yaw_error=AIRCRAFT_YAW_ERROR)
    if TURNING_TOOL in xmp.get("CreatorTool", "") and pose.orientation == 1:
        pose = _turned(pose, image.size)
    if xmp.get("RtkFlag") == RTK_FIXED:
        pose = replace(pose, gps_error=RTK_ERROR)
    return pose


def _turned(pose: Pose, size: Size) -> Pose:
    """The pose of a photo whose pixels were turned by an angle that nothing records."""
    if size[1] > size[0]:  # a quarter turn, either way
        return replace(pose, yaw=None)
    if pose.yaw is None or pose.pitch is None or (pose.tilt or 0) >= 10:  # nobody puts a horizon on its head
        return pose
    _warn_of_turned_photos()
    yaw, pitch = wrapped(pose.yaw + 180), -180 - pose.pitch
    return replace(pose, yaw=yaw, pitch=pitch, roll=-pose.roll, yaw_error=TURNED_YAW_ERROR)


@functools.cache
def _warn_of_turned_photos() -> None:
    log.warning(
        "photos that %s saved were probably turned upside down: they are placed so, and error_m allows for "
        "the other way",
        TURNING_TOOL,
    )


def _exif_blocks(image: Image.Image) -> tuple[Tags, Tags, Tags]:
    if image.format == "PNG" and "exif" not in image.info:  # Pillow would decode it, to look for a late tag
        return {}, {}, {}
    try:
        main = image.getexif()
        return dict(main), main.get_ifd(IFD.Exif), main.get_ifd(IFD.GPSInfo)
    except DAMAGE_ERRORS:
        return {}, {}, {}


def _stored_size(image: Image.Image, main: Tags) -> Size:
    """Pillow gives a TIFF's size upright, and every other format's as stored."""
    turned = image.format == "TIFF" and swaps_sides(main.get(Base.Orientation, 1))
    return (image.height, image.width) if turned else image.size


def _exif_fix(gps: Tags) -> tuple[float, float] | None:
    def degrees(tag: int, reference: int, signs: dict[str, int]) -> float:
        whole, minutes, seconds = map(float, gps[tag])
        return (whole + minutes / 60 + seconds / 3600) * signs[gps[reference][:1].upper()]

    try:
        return gps_fix(
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, {"E": 1, "W": -1}),
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, {"N": 1, "S": -1}),
        )
    except KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError:
        return None


def _exif_altitude(gps: Tags) -> float | None:
    altitude = number(gps.get(GPS.GPSAltitude))
    return -altitude if altitude and gps.get(GPS.GPSAltitudeRef) in (1, b"\x01") else altitude


def _lens(size: Size, exif: Tags, xmp: Mapping[str, str]) -> Lens | None:
    """None also for a photo that was zoomed digitally, cropped or turned, as its tags no longer fit it."""
    recorded = [number(exif.get(tag)) or 0 for tag in (Base.ExifImageWidth, Base.ExifImageHeight)]
    width, height = recorded if min(recorded) >= 1 else size
    if not math.isclose(width / height, size[0] / size[1], rel_tol=0.01):
        return None
    if (number(exif.get(Base.DigitalZoomRatio)) or 1) > 1.01:
        return None
    long_side, short_side = max(width, height), min(width, height)
    lens = _calibrated_lens(xmp, long_side)
    if equivalent := number(exif.get(Base.FocalLengthIn35mmFilm)):
        if long_side in ONE_INCH_CROPS:
            nominal = Lens.from_equivalent(equivalent * ONE_INCH_WIDTH / long_side, 3 / 2)
        else:  # anything wider than 3:2 is cut from a 4:3 sensor
            aspect = long_side / short_side
            nominal = Lens.from_equivalent(equivalent, aspect if aspect < 1.55 else 4 / 3)
        # A calibration that is far from the nominal lens is in pixels of some other size of image.
        lens = lens if lens and math.isclose(lens.focal, nominal.focal, rel_tol=0.15) else nominal
    return lens if lens and 0.1 < lens.focal < 100 else None


def _calibrated_lens(xmp: Mapping[str, str], long_side: float) -> Lens | None:
    """Calibrations are in pixels of the original. If a resize lost its width, the optical centre tells."""
    centre = number(xmp.get("CalibratedOpticalCenterX")) or 0
    width = 2 * centre if 2 * centre > 1.05 * long_side else long_side
    dewarp = [number(part) for part in xmp.get("DewarpData", "").rpartition(";")[2].split(",")]
    if xmp.get("DewarpFlag") != "1" and len(values := [v for v in dewarp if v is not None]) == 9:
        fx, fy, cx, cy, *distortion = values
        return Lens((fx + fy) / 2 / width, 0.005, (cx / width, cy / width), tuple(distortion))
    focal = number(xmp.get("CalibratedFocalLength"))
    return Lens(focal / width, 0.015) if focal else None
