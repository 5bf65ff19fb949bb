"""Options that complete or correct a drone's metadata, for every command that gives ground positions."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Ground positions")


Height = Annotated[float | None, _option("METRES", "Camera height above the ground beneath it.")]
Pitch = Annotated[float | None, _option("DEGREES", "Camera pitch: 0 is level, -90 straight down.")]
Yaw = Annotated[float | None, _option("DEGREES", "Camera heading, clockwise from north.")]
Fov = Annotated[float | None, _option("DEGREES", "Field of view across the image's long side.")]
Terrain = Annotated[Path | None, _option("FILE", "A GeoTIFF of ground elevations. Default: flat ground.")]
Takeoff = Annotated[float | None, _option("METRES", "Elevation of the take-off point.")]
