"""skyspeck detect"""

from typing import Annotated

from typer import Argument, Exit, Option

from skyspeck.cli import options, pose_options
from skyspeck.cli.console import messages, print_counts, print_json, progress_bar
from skyspeck.cli.video_options import Interval, Seconds, Srt, Start, frames_text

FORMAT_HELP = "Also write coco, visdrone, yolo, geojson or gpkg. May be repeated."
SOURCE_HELP = "Photos, GeoTIFFs, videos, folders of them, streams such as rtsp://HOST/PATH, or camera:0."


def command(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help=SOURCE_HELP)],
    model: options.Model = "aerial",
    out: options.Out = None,
    format: Annotated[list[str] | None, Option(metavar="F", help=FORMAT_HELP)] = None,
    conf: options.Conf = None,
    classes: options.Classes = None,
    scale: options.Scale = "auto",
    draw: Annotated[bool, Option("--draw", help="Save each image and video with its boxes drawn.")] = False,
    device: options.Device = "auto",
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    start: Start = 0.0,
    seconds: Seconds = None,
    interval: Interval = 0.0,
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
    """Find the objects in photos, orthomosaics, videos and streams.

    Ctrl-C ends a video and keeps its results.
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
            start=start,
            seconds=seconds,
            interval=interval,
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
        print_json(vars(result))
    else:
        print_counts(result.counts)
    parts = [f"boxes: {result.counts.total():,}"]
    if result.images:
        parts.append(f"images: {result.images:,}")
    if result.frames:
        parts.append(frames_text(result.frames, result.dropped))
    if result.failures:
        parts.append(f"inputs not read in full: {len(result.failures):,}")
    messages.print("; ".join([*parts, f"results in {result.folder}"]))
    if result.failures:
        raise Exit(1)
