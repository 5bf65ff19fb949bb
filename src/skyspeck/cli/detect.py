"""skyspeck detect"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from skyspeck.cli import options, pose_options
from skyspeck.cli.console import messages, print_counts, progress_bar

FORMAT_HELP = "Also write coco, visdrone, yolo, geojson or gpkg. May be repeated."


def command(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Photos, GeoTIFFs, or folders of them.")
    ],
    model: options.Model = "aerial",
    out: options.Out = None,
    format: Annotated[list[str] | None, Option(metavar="F", help=FORMAT_HELP)] = None,
    conf: options.Conf = None,
    classes: options.Classes = None,
    scale: options.Scale = "auto",
    draw: Annotated[bool, Option("--draw", help="Save each image with its boxes drawn.")] = False,
    device: options.Device = "auto",
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    overwrite: options.Overwrite = False,
    height: pose_options.Height = None,
    pitch: pose_options.Pitch = None,
    yaw: pose_options.Yaw = None,
    fov: pose_options.Fov = None,
    terrain: pose_options.Terrain = None,
    takeoff: pose_options.Takeoff = None,
) -> None:
    """Find the objects in photos and orthomosaics.

    To go on with an interrupted job, run it again with the same --out.
    """
    from skyspeck.jobs.detect import detect

    with progress_bar() as progress:
        result = detect(
            sources,
            model=model,
            out=out,
            format=format or (),
            conf=conf,
            classes=classes,
            scale=scale,
            draw=draw,
            device=device,
            cluster=cluster,
            overwrite=overwrite,
            height=height,
            pitch=pitch,
            yaw=yaw,
            fov=fov,
            terrain=terrain,
            takeoff=takeoff,
            progress=progress,
        )
    print_counts(result.counts)
    failed = f", {len(result.failures):,} not read" if result.failures else ""
    messages.print(
        f"boxes: {result.counts.total():,}; images: {result.images:,}{failed}; results in {result.folder}"
    )
    if result.failures:
        raise Exit(1)
