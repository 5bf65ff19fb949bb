"""From what a user names to the sequences that `track` follows, each with a name for its results."""

import itertools
import logging
from collections.abc import Iterable
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.photo import PHOTO_SUFFIXES
from skyspeck.media.photo_pose import read_pose
from skyspeck.media.sources import files_under, split_streams
from skyspeck.media.video import VIDEO_SUFFIXES, is_video

logger = logging.getLogger(__name__)


def find_sequences(sources: str | Path | Iterable[str | Path]) -> dict[str, str | Path]:
    """Each video file or folder of frames once, or else the one URL or camera, by a relative POSIX path."""
    paths, streams = split_streams(sources)
    if not streams:
        found = {path.resolve(): path for given in paths for path in _sequences_at(Path(given))}
        if not found:
            raise SkyspeckError("no source was given")
        return dict(zip(_names(list(found)), found.values(), strict=True))
    if len(paths) + len(streams) > 1:
        raise SkyspeckError("a URL or a camera is tracked alone: give each a command of its own")
    return {"stream": streams[0]}


def _sequences_at(path: Path) -> list[Path]:
    """A folder stands for the videos under it, else for its own frames, else for its subfolders' frames."""
    if not path.is_dir():
        return [path]
    files = files_under(path, PHOTO_SUFFIXES | VIDEO_SUFFIXES)
    videos = [file for file in files if is_video(file)]
    folders = list(dict.fromkeys(file.parent for file in files if not is_video(file)))
    if not files:
        raise SkyspeckError(f"{path} holds no video and no frames")
    if path in folders and not any(video.parent == path for video in videos):
        videos, folders = [], [path]
    if videos and folders:
        logger.info("tracking the videos in %s, and not its photos", path)
    elif folders and _has_position(next(file for file in files if file.parent == folders[0])):
        logger.warning(
            "taking the photos in %s for a video's frames; to count a flight's objects, use survey", path
        )
    return videos or folders


def _has_position(photo: Path) -> bool:
    try:
        return read_pose(photo).located
    except SkyspeckError:  # reading the frames will name the fault
        return False


def _names(paths: list[Path]) -> list[str]:
    """The stems, which benchmarks go by; where two are the same, the paths below the shared folder."""
    if len({path.stem.casefold() for path in paths}) == len(paths):
        return [path.stem for path in paths]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["/".join(part.strip(":\\") for part in path.parts[shared:]) for path in paths]
