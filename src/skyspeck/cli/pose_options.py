"""Options that complete or correct a drone's metadata, for every command that gives ground positions."""

from pathlib import Path
from typing import Annotated

from typer import Option

Height = Annotated[float | None, Option(metavar="METRES", help="Camera height above the ground beneath it.")]
Pitch = Annotated[
    float | None, Option(metavar="DEGREES", help="Camera pitch: 0 is level, -90 straight down.")
]
Yaw = Annotated[float | None, Option(metavar="DEGREES", help="Camera heading, clockwise from north.")]
Fov = Annotated[float | None, Option(metavar="DEGREES", help="Field of view across the image's long side.")]
Terrain = Annotated[
    Path | None, Option(metavar="FILE", help="A GeoTIFF of ground elevations. Default: flat ground.")
]
Takeoff = Annotated[float | None, Option(metavar="METRES", help="Elevation of the take-off point.")]
