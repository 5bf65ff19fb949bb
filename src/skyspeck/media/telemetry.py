"""A video's pose at any moment, from the subtitles that the drone recorded with it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.plane import wrapped
from skyspeck.media.pose import Pose
from skyspeck.media.srt import cue_pose

MAX_BYTES = 256 << 20  # over three hours at 60 cues a second
REACH = 1.5  # seconds for which a cue speaks: the sparsest dialects write one a second

_TIMECODE = re.compile(r"^ ?(\d{1,3}):(\d\d):(\d\d)[,.](\d{1,3}) ?-->", re.MULTILINE)
_CLOCK = re.compile(r"^\d{4}[-.]\d\d?[-.]\d\d? (\d\d?):(\d\d):(\d\d)(?:[,.](\d{1,3}))?", re.MULTILINE)
_DAY = 86400


class Telemetry:
    """Cues by their start in seconds. Each is parsed when first needed, as most never are."""

    def __init__(self, cues: Iterable[tuple[float, str]]) -> None:
        ordered = sorted(cues, key=lambda cue: cue[0])
        self.times = [start for start, _ in ordered]
        self._pose = lru_cache(8)(lambda index: cue_pose(ordered[index][1]))

    def pose_at(self, seconds: float) -> Pose:
        """The pose between the two nearest cues; an empty one where no cue is near."""
        after = bisect_right(self.times, seconds)
        near = [
            index
            for index in (after - 1, after)
            if 0 <= index < len(self.times) and abs(self.times[index] - seconds) <= REACH
        ]
        if len(near) < 2:
            return self._pose(near[0]) if near else Pose()
        start, end = self.times[after - 1 : after + 1]
        return _between(self._pose(after - 1), self._pose(after), (seconds - start) / (end - start))


def video_telemetry(video: Path, srt: Path | None = None) -> Telemetry | None:
    """From `srt`, else the .SRT file beside the video, else the video's own subtitle track."""
    beside = (video.with_suffix(suffix) for suffix in (".SRT", ".srt"))
    if path := srt or next(filter(Path.is_file, beside), None):
        return read_telemetry(path)
    cues = _embedded_cues(video)
    return Telemetry(cues) if cues else None


def read_telemetry(path: Path) -> Telemetry:
    if not path.is_file():
        raise SkyspeckError(f"{path} does not exist")
    if path.stat().st_size > MAX_BYTES:
        raise SkyspeckError(f"{path} is larger than the {MAX_BYTES >> 20} MB allowed for telemetry")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    cues = _cues(text, _TIMECODE)
    if not cues:  # one dialect has no timecodes, only the time of day
        by_clock = _cues(text, _CLOCK)
        cues = [((start - by_clock[0][0]) % _DAY, cue) for start, cue in by_clock]
    if not cues:
        raise SkyspeckError(f"{path} holds no subtitle cues in UTF-8")
    return Telemetry(cues)


def _cues(text: str, stamp: re.Pattern[str]) -> list[tuple[float, str]]:
    parts = stamp.split(text)
    # A cue ends with a line break, so a last line without one may have been cut in the middle of a number.
    parts[-1] = parts[-1].rstrip("0123456789.")
    return [
        (int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}"), cue)
        for hours, minutes, seconds, fraction, cue in zip(*(parts[k::5] for k in range(1, 6)), strict=True)
    ]


def _embedded_cues(video: Path) -> list[tuple[float, str]]:
    import av

    try:
        with av.open(video) as container:
            if not container.streams.subtitles:
                return []
            track = container.streams.subtitles[0]
            header = 2 if track.codec_context.name == "mov_text" else 0  # MP4 puts the text's length first
            return [
                (float(packet.pts * packet.time_base), bytes(packet)[header:].decode(errors="replace"))
                for packet in container.demux(track)
                if packet.pts is not None and packet.time_base and packet.size > header
            ]
    except av.FFmpegError:  # reading the frames will name the fault
        return []


def _between(first: Pose, second: Pose, share: float) -> Pose:
    """Values that both cues hold are interpolated; the others are the nearer cue's."""
    blended = {}
    for field in ("lon", "lat", "height", "altitude", "yaw", "pitch", "roll"):
        start, end = getattr(first, field), getattr(second, field)
        if start is not None and end is not None:
            circular = field in ("lon", "yaw")
            blended[field] = start + share * (wrapped(end - start) if circular else end - start)
    return replace(first if share < 0.5 else second, **blended)
