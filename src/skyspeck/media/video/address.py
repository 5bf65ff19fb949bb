"""Telling kinds of source apart, and naming them without their secrets."""

import re
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mxf", ".mpg", ".mpeg"}
    | {".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc"}
)

# One slash will do, as `Path` leaves only one of the two.
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]+):/+(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_CAMERA = re.compile(r"camera:(?P<device>.+)|(?P<path>/dev/video\d+)")


def stream_url(source: str | Path) -> str | None:
    """The URL that `source` is, if it is one."""
    url = _URL.fullmatch(str(source))
    return url and f"{url['scheme'].lower()}://{url['rest']}"


def camera_device(source: str | Path) -> str | None:
    """The device that `camera:0`, `camera:NAME` or `/dev/video0` names."""
    camera = _CAMERA.fullmatch(str(source))
    return camera and (camera["device"] or camera["path"])


def is_video(source: str | Path) -> bool:
    """Whether `source` names a video file, a camera or a stream. Nothing is opened."""
    return bool(stream_url(source) or camera_device(source)) or Path(source).suffix.lower() in VIDEO_SUFFIXES


def public_name(source: str | Path) -> str:
    """`source` without anything that could be a secret: the login, the query, an RTMP stream's key."""
    url = stream_url(source)
    if url is None:
        return str(source)
    scheme, rest = url.split("://", 1)
    # People paste passwords unescaped, so the login runs to the last "@", whatever it holds.
    login, _, place = rest.rpartition("@")
    if re.search(r"[/?].*=", login, re.DOTALL):  # that "@" may lie inside a query's secret instead
        return f"{scheme}://stream"
    host, *steps = re.split(r"[?#;]", place)[0].split("/")
    if scheme.startswith("rtmp"):
        steps = steps[:1]
    # Some cameras take `/user=admin&password=...` as their path.
    plain = next((position for position, step in enumerate(steps) if "=" in step), len(steps))
    return "/".join([f"{scheme}://{host}", *steps[:plain]])
