"""skyspeck locate"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from skyspeck.cli import options, pose_options
from skyspeck.cli.console import print_json, results


def command(
    photo: Annotated[Path, Argument(metavar="PHOTO", help="A drone photo or a GeoTIFF.")],
    x: Annotated[float, Argument(metavar="X", help="Pixels from the left edge.")],
    y: Annotated[float, Argument(metavar="Y", help="Pixels from the top edge.")],
    json: options.Json = False,
    height: pose_options.Height = None,
    pitch: pose_options.Pitch = None,
    yaw: pose_options.Yaw = None,
    fov: pose_options.Fov = None,
    terrain: pose_options.Terrain = None,
    takeoff: pose_options.Takeoff = None,
) -> None:
    """Give the ground position of one pixel."""
    from skyspeck.jobs.locate import locate

    found = locate(
        photo, x, y, height=height, pitch=pitch, yaw=yaw, fov=fov, terrain=terrain, takeoff=takeoff
    )
    if json:
        print_json(asdict(found))
    else:
        results.print(f"lat {found.lat:.7f}, lon {found.lon:.7f}, within {found.error_m:.1f} m")
