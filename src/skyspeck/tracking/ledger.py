"""Every tracked box of a run, kept on disk until the run is over and each track's verdict is in."""

import struct
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.tracking.tracker import Sighted

_HEADER = struct.Struct("<qdq")  # frame index, time, rows
_ROW = np.dtype([("serial", "i8"), ("box", "f4", 4), ("score", "f4"), ("position", "f8", 3)])


class Entry(NamedTuple):
    frame: int
    time: float
    found: Detections
    ids: np.ndarray  # [N] ascending
    positions: np.ndarray  # [N, 3] lon, lat, error_m


class Ledger:
    """With it, an object's rows all bear its final class, and include those from before it was confirmed."""

    def __init__(self, file: IO[bytes], classes: tuple[str, ...]) -> None:
        self._file, self._classes = file, classes

    def add(self, frame: int, time: float, sighted: Sighted, positions: np.ndarray) -> None:
        rows = np.empty(len(sighted.found), _ROW)
        rows["serial"], rows["position"] = sighted.serials, positions
        rows["box"], rows["score"] = sighted.found.boxes, sighted.found.scores
        self._file.write(_HEADER.pack(frame, time, len(rows)) + rows.tobytes())

    def entries(self, objects: Mapping[int, tuple[int, int]]) -> Iterator[Entry]:
        """Each frame's rows of those tracks to which `objects` gives, by serial, an id and a class."""
        self._file.seek(0)
        while header := self._file.read(_HEADER.size):
            frame, time, count = _HEADER.unpack(header)
            rows = np.frombuffer(self._file.read(count * _ROW.itemsize), _ROW)
            verdicts = [objects.get(serial, (0, 0)) for serial in rows["serial"].tolist()]
            ids, class_ids = np.array(verdicts, np.int64).reshape(-1, 2).T
            kept = np.argsort(ids)[np.count_nonzero(ids == 0) :]
            found = Detections(rows["box"], rows["score"], class_ids, self._classes)
            yield Entry(frame, time, found[kept], ids[kept], rows["position"][kept])
