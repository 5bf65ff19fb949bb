"""Telling kinds of source apart."""

import re
from pathlib import Path

from skyspeck.core.urls import stream_url

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mxf", ".mpg", ".mpeg"}
    | {".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc"}
)

_CAMERA = re.compile(r"camera:(?P<device>.+)|(?P<path>/dev/video\d+)")


def camera_device(source: str | Path) -> str | None:
    """The device that `camera:0`, `camera:NAME` or `/dev/video0` names."""
    camera = _CAMERA.fullmatch(str(source))
    return camera and (camera["device"] or camera["path"])


def is_video(source: str | Path) -> bool:
    """Whether `source` names a video file, a camera or a stream. Nothing is opened."""
    return bool(stream_url(source) or camera_device(source)) or Path(source).suffix.lower() in VIDEO_SUFFIXES
