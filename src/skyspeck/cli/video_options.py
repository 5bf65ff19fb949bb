"""What the commands that read video share."""

from pathlib import Path
from typing import Annotated

from typer import Option

SRT_HELP = "The drone's telemetry. Default: the .SRT beside the video, or its subtitle track."

Start = Annotated[
    float, Option(metavar="SECONDS", help="Begin this far into each video.", show_default=False)
]
Interval = Annotated[
    float, Option(metavar="SECONDS", help="Look at frames this far apart. Default: all.", show_default=False)
]
Seconds = Annotated[float | None, Option("--seconds", metavar="SECONDS", help="Stop after this much video.")]
Srt = Annotated[Path | None, Option(metavar="FILE", help=SRT_HELP)]


def frames_text(frames: int, dropped: int) -> str:
    return f"frames: {frames:,}" + (f", and {dropped:,} dropped to keep up" if dropped else "")
