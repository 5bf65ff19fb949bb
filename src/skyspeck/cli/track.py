"""skyspeck track"""

from typing import Annotated

from typer import Argument, Exit, Option

from skyspeck.cli import options, pose_options
from skyspeck.cli.console import messages, print_counts, print_json, progress_bar
from skyspeck.cli.tables import print_table
from skyspeck.cli.video_options import Interval, Seconds, Srt, Start, frames_text

SOURCE_HELP = "Videos, folders of them or of frames; or one stream such as rtsp://HOST/PATH, or camera:0."


def command(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help=SOURCE_HELP)],
    model: options.Model = "aerial",
    out: options.Out = None,
    format: Annotated[list[str] | None, Option(metavar="F", help="Also write mot or visdrone.")] = None,
    conf: Annotated[
        float | None,
        Option(metavar="C", min=0, max=1, help="Lowest score that starts a track. Default: the model's own."),
    ] = None,
    classes: options.Classes = None,
    scale: options.Scale = "auto",
    draw: Annotated[bool, Option("--draw", help="Save a video with boxes, numbers and trails.")] = False,
    device: options.Device = "auto",
    fps: Annotated[float, Option(metavar="N", help="Frames a second of a folder of frames.")] = 30.0,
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
    """Follow the objects in videos or a stream, and count each once.

    Ctrl-C ends the run and keeps its results.
    """
    from skyspeck.jobs.track import track

    with progress_bar() as progress:
        result = track(
            sources,
            model=model,
            out=out,
            format=format or (),
            conf=conf,
            classes=classes,
            scale=scale,
            draw=draw,
            device=device,
            fps=fps,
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
    elif len(result.sources) > 1:
        names = [name for name, _ in result.counts.most_common()]
        rows = (*result.sources.items(), ("all", result.counts))
        print_table(
            ("source", *names), ((source, *(counts[name] for name in names)) for source, counts in rows)
        )
    else:
        print_counts(result.counts)
    frames = frames_text(result.frames, result.dropped)
    messages.print(f"objects: {result.counts.total():,}; {frames}; results in {result.folder}")
    if result.problem:
        raise Exit(1)
