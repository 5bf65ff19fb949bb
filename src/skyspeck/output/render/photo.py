"""Saving a rendered photo with its pose where a DJI drone would put it."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from skyspeck.media.photo import save_photo
from skyspeck.media.pose import Pose

QUALITY = 75

_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {}/></rdf:RDF></x:xmpmeta>'
)


def save_with_pose(path: Path, pixels: np.ndarray, pose: Pose, focal_length: int) -> None:
    """`focal_length` is the 35 mm equivalent."""
    assert pose.lon is not None and pose.lat is not None
    exif = Image.Exif()
    exif[Base.Make], exif[Base.Model] = "skyspeck", "rendered"
    exif[Base.ImageDescription] = "A rendered scene, not a photograph. The place is made up."
    exif[IFD.Exif] = {Base.FocalLengthIn35mmFilm: focal_length}
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "NS"[pose.lat < 0],
        GPS.GPSLatitude: _sexagesimal(pose.lat),
        GPS.GPSLongitudeRef: "EW"[pose.lon < 0],
        GPS.GPSLongitude: _sexagesimal(pose.lon),
    }
    values = {
        "RelativeAltitude": pose.height,
        "GimbalYawDegree": pose.yaw,
        "GimbalPitchDegree": pose.pitch,
        "GimbalRollDegree": pose.roll,
    }
    xmp = _XMP.format(" ".join(f'drone-dji:{name}="{value:+.2f}"' for name, value in values.items()))
    save_photo(path, pixels, quality=QUALITY, optimize=True, exif=exif, xmp=xmp.encode())


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(round(abs(degrees) * 3600, 4), 60)
    return *divmod(minutes, 60), round(seconds, 4)
