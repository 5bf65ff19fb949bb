"""The video half of `detect`: files one after another, then all cameras and streams at once."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.files import atomic_path
from skyspeck.core.progress import Progress
from skyspeck.core.urls import public_name
from skyspeck.detection.detector import Detector
from skyspeck.geo.overrides import Overrides
from skyspeck.jobs.watching import Watching, painter, shortfall
from skyspeck.media.sources import Source
from skyspeck.media.video import DamagedVideo, Excerpt, VideoFrame, open_video
from skyspeck.output.detect_files import Picture, drawing_path
from skyspeck.output.drawing import draw as draw_boxes
from skyspeck.output.journal import Entry, Journal, identity_of
from skyspeck.output.spool import packed, read_spool

SPOOLS = ".unfinished-frames"


@dataclass(eq=False)
class Clip:
    """A video file, a camera or a stream, and what became of it."""

    address: str = field(repr=False)  # may hold a password
    label: str  # for messages, and the table's `source`
    name: str  # as `Source.name`
    identity: bytes | None = None  # a file's; a stream is never the same twice
    spool: Path | None = None  # once it has results
    located: bool = False
    dropped: int = 0
    reached_end: bool = False

    def pictures(self, classes: tuple[str, ...]) -> Iterator[Picture]:
        assert self.spool
        for index, time, entry in read_spool(self.spool, classes):
            if not self.located:
                entry = replace(entry, positions=None, unplaced="the video has no telemetry")
            yield Picture(self.label, f"{self.name}/{index:06d}.jpg", entry, index, time)


def clips_of(files: Sequence[Source], streams: Sequence[str]) -> list[Clip]:
    clips = [Clip(str(file.path), str(file.path), file.name, identity_of(file.path)) for file in files]
    taken = {file.name.rpartition(".")[0].casefold() for file in files}
    stems = (stem for number in itertools.count(1) if (stem := f"stream-{number}") not in taken)
    seen: Counter[str] = Counter()
    for stream, stem in zip(streams, stems, strict=False):
        label = public_name(stream)
        seen[label] += 1  # a recorder's channels differ only in the query, which is never shown
        clips.append(Clip(stream, label + f" ({seen[label]})" * (seen[label] > 1), f"{stem}.mp4"))
    return clips


@dataclass(frozen=True)
class ClipReader:
    """Fills in each `Clip`. One that fails ends nothing; `stop` ends all, and keeps the frames so far."""

    detector: Detector
    journal: Journal
    draw: bool
    excerpt: Excerpt
    srt: str | Path | None
    overrides: Overrides
    fail: Callable[[str], None]  # hears why a clip was not read to its end
    progress: Progress
    stop: Event

    def read(self, clips: Sequence[Clip]) -> None:
        for clip in clips:
            if clip.identity is not None:
                self._read_file(clip, clip.identity)
        if streams := [clip for clip in clips if clip.identity is None]:
            with ThreadPoolExecutor(len(streams), "skyspeck-stream") as threads:
                others = [threads.submit(self._read_stream, clip) for clip in streams[1:]]
                self._read_stream(streams[0])
                for other in others:
                    other.result()

    def _read_file(self, clip: Clip, identity: bytes) -> None:
        """The journal's entry says only that the spool is whole, and whether it holds positions."""
        spool = self._spool_of(identity)
        if identity in self.journal and spool.is_file():
            clip.spool, clip.reached_end = spool, True
            clip.located = self.journal[identity].positions is not None
            return
        self._try(clip, spool)
        if clip.reached_end:
            nothing = Detections.empty(self.detector.card.classes)
            self.journal.add(identity, Entry(0, 0, nothing, np.empty((0, 3)) if clip.located else None, None))

    def _read_stream(self, clip: Clip) -> None:
        try:
            self._try(clip, self._spool_of(clip.name.encode()))
        except BaseException:
            self.stop.set()  # the other streams would never end
            raise

    def _spool_of(self, key: bytes) -> Path:
        return self.journal.path.parent / SPOOLS / hashlib.sha256(key).hexdigest()

    def _try(self, clip: Clip, spool: Path) -> None:
        try:
            problem = f"stopped before {clip.label}" if self.stop.is_set() else self._watch(clip, spool)
        except SkyspeckError as error:
            problem = str(error)
        clip.reached_end = not problem
        if problem:
            self.fail(problem)

    def _watch(self, clip: Clip, spool: Path) -> str | None:
        """Spool every frame's results. Gives the reason if some frames were left out."""
        require_extra("video", f"reading {clip.label}")
        video = open_video(clip.address, self.excerpt)
        run = Watching(video, self.detector, self.srt, self.overrides)
        frames, damage, paint = 0, None, None
        with ExitStack() as stack:
            try:
                for frame, found in stack.enter_context(closing(run.detected(self.stop))):
                    if not frames:  # only now, so that a video without a frame leaves nothing behind
                        file = stack.enter_context(stack.enter_context(atomic_path(spool)).open("wb"))
                        if self.draw:
                            path = drawing_path(self.journal.path.parent, clip.name, ".mp4")
                            paint = painter(path, video.rate, _drawn, stack)
                    file.write(packed(frame, found, run.positions(frame, found.boxes)))
                    if paint:
                        paint(frame, found)
                    frames += 1
                    self.progress(clip.label, frames, video.length)
            except DamagedVideo as error:
                damage = error
        problem = shortfall(video, frames, damage, self.stop)
        clip.spool, clip.located, clip.dropped = spool, run.telemetry is not None, video.dropped
        return problem


def _drawn(frame: VideoFrame, found: Detections) -> np.ndarray:
    return draw_boxes(frame.pixels, found)
