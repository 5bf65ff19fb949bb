"""A folder of numbered frames, as tracking benchmarks give their sequences."""

import logging
import re
from collections.abc import Generator
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.photo import PHOTO_SUFFIXES, read_photo
from skyspeck.media.video.frames import DamagedVideo, Excerpt, StoredVideo, VideoFrame

logger = logging.getLogger(__name__)


class FrameFolder(StoredVideo):
    def __init__(self, folder: Path, fps: float, excerpt: Excerpt) -> None:
        if not 0.001 <= fps <= 10_000:
            raise SkyspeckError(f"--fps must lie between 0.001 and 10000, not {fps}")
        self._fps = fps
        photos = [path for path in folder.iterdir() if path.suffix.lower() in PHOTO_SUFFIXES]
        self._paths = sorted((path for path in photos if not path.name.startswith(".")), key=_by_number)
        super().__init__(str(folder), fps, len(self._paths), excerpt)
        if not self._paths:
            raise SkyspeckError(f"{folder} holds no frames: name a video, or the folder of one sequence")

    def _read(self) -> Generator[VideoFrame]:
        broken, wanted = 0, self.excerpt.chooser()
        times = {index: index / self._fps for index in range(len(self._paths))}
        chosen = {index: time for index, time in times.items() if time < self.excerpt.end and wanted(time)}
        if not chosen:
            raise self._too_short(len(times) / self._fps)
        for index, time in chosen.items():
            try:
                yield VideoFrame(index, time, read_photo(self._paths[index]))
            except SkyspeckError as error:
                logger.warning("%s", error)
                broken += 1
        if broken:
            raise DamagedVideo(f"{broken} of the {len(chosen)} frames in {self.name} could not be read")


def _by_number(path: Path) -> list[str | int]:
    """Puts frame9 before frame10."""
    parts = re.split(r"(\d+)", path.name)
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
