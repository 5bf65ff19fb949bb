"""skyspeck survey"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from skyspeck.cli import options, pose_options
from skyspeck.cli.console import messages, print_counts, print_json, progress_bar
from skyspeck.cli.video_options import Srt


def command(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE", help="Drone photos, videos, GeoTIFFs, or folders of them.")
    ],
    model: options.Model = "aerial",
    out: options.Out = None,
    conf: options.Conf = None,
    classes: options.Classes = None,
    scale: options.Scale = "auto",
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    srt: Srt = None,
    height: pose_options.Height = None,
    pitch: pose_options.Pitch = None,
    yaw: pose_options.Yaw = None,
    fov: pose_options.Fov = None,
    terrain: pose_options.Terrain = None,
    takeoff: pose_options.Takeoff = None,
) -> None:
    """Count and map the objects under a flight, with a report."""
    from skyspeck.jobs.survey import REPORT, survey

    with progress_bar() as progress:
        result = survey(
            sources,
            model=model,
            out=out,
            conf=conf,
            classes=classes,
            scale=scale,
            device=device,
            overwrite=overwrite,
            srt=srt,
            height=height,
            pitch=pitch,
            yaw=yaw,
            fov=fov,
            terrain=terrain,
            takeoff=takeoff,
            progress=progress,
        )
    if json:
        print_json(
            {key: getattr(result, key) for key in ("folder", "counts", "unconfirmed", "views", "failures")}
        )
    else:
        print_counts(result.counts)
    doubts = f", and {result.unconfirmed:,} unconfirmed" if result.unconfirmed else ""
    messages.print(
        f"objects: {result.counts.total():,}{doubts}; views: {result.views:,}; open {result.folder / REPORT}"
    )
    if result.failures:
        raise Exit(1)
