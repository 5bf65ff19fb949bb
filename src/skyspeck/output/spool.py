"""A video's results on disk, frame by frame, so that memory stays flat until the tables are written."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.media.video import VideoFrame
from skyspeck.output.journal import ROW, Entry

_HEADER = struct.Struct("<qdqqq")  # frame index, time, width, height, rows
_ROW = np.dtype([*ROW.descr, ("position", "<f8", 3)])


def packed(frame: VideoFrame, found: Detections, positions: np.ndarray) -> bytes:
    """One frame's record. A spool is a file of them."""
    rows = np.empty(len(found), _ROW)
    rows["box"], rows["score"], rows["class_id"] = found.boxes, found.scores, found.class_ids
    rows["position"] = positions
    return _HEADER.pack(frame.index, frame.time, *frame.size, len(rows)) + rows.tobytes()


def read_spool(path: Path, classes: tuple[str, ...]) -> Iterator[tuple[int, float, Entry]]:
    """Each frame's index, time and results."""
    with path.open("rb") as file:
        while header := file.read(_HEADER.size):
            index, time, width, height, count = _HEADER.unpack(header)
            rows = np.frombuffer(file.read(count * _ROW.itemsize), _ROW)
            found = Detections(rows["box"], rows["score"], rows["class_id"].astype(np.int64), classes)
            yield index, time, Entry(width, height, found, rows["position"], None)
