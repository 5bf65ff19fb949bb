"""skyspeck track"""

from typing import Annotated

from typer import Argument, Exit, Option

from skyspeck.cli import options, pose_options
from skyspeck.cli.console import messages, print_counts, print_json, progress_bar
from skyspeck.cli.video_options import Seconds, Srt, frames_text

SOURCE_HELP = "A video file, a folder of frames, a stream such as rtsp://HOST/PATH, or camera:0."


def command(
    source: Annotated[str, Argument(metavar="VIDEO|URL", help=SOURCE_HELP)],
    model: options.Model = "aerial",
    out: options.Out = None,
    format: Annotated[list[str] | None, Option(metavar="F", help="Also write mot or visdrone.")] = None,
    conf: Annotated[
        float | None, Option(min=0, max=1, help="Lowest score that starts a track. Default: the model's own.")
    ] = None,
    classes: options.Classes = None,
    scale: options.Scale = "auto",
    draw: Annotated[bool, Option("--draw", help="Save a video with boxes, numbers and trails.")] = False,
    device: options.Device = "auto",
    fps: Annotated[float, Option(help="Frames a second of a folder of frames.")] = 30.0,
    seconds: Seconds = None,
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
    """Follow the objects in a video or a live stream, and count each once.

    Ctrl-C ends the run and keeps its results.
    """
    from skyspeck.jobs.track import track

    with progress_bar() as progress:
        result = track(
            source,
            model=model,
            out=out,
            format=format or (),
            conf=conf,
            classes=classes,
            scale=scale,
            draw=draw,
            device=device,
            fps=fps,
            seconds=seconds,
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
        print_json(result.to_json())
    else:
        print_counts(result.counts)
    frames = frames_text(result.frames, result.dropped)
    messages.print(f"objects: {result.counts.total():,}; {frames}; results in {result.folder}")
    if result.problem:
        raise Exit(1)
