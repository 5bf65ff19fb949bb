"""What the commands that read video share."""

from pathlib import Path
from typing import Annotated

from typer import Option

SRT_HELP = "The drone's telemetry. Default: the .SRT beside the video, or its subtitle track."

Seconds = Annotated[float | None, Option(help="Stop after this much video.")]
Srt = Annotated[Path | None, Option(metavar="FILE", help=SRT_HELP, rich_help_panel="Ground positions")]


def frames_text(frames: int, dropped: int) -> str:
    return f"frames: {frames:,}" + (f", and {dropped:,} dropped to keep up" if dropped else "")
