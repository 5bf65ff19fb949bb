"""The record of a job under way, from which it can go on after an interruption."""

import base64
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skyspeck.core.detections import Detections

ROW = np.dtype([("box", "<f4", 4), ("score", "<f4"), ("class_id", "<i4")])


@dataclass(frozen=True, eq=False)
class Entry:
    """The results of one finished input."""

    width: int
    height: int
    found: Detections
    positions: np.ndarray | None  # [N, 3] lon, lat, error_m; None where the input does not say where it lies
    unplaced: str | None  # why some or all positions are missing


class Journal:
    """A line of settings, then a line for each finished input: its identity, a tab, and its results.

    Lines are only ever added, so a kill or a full disk can harm no more than the last one.
    """

    def __init__(self, path: Path, settings: Mapping[str, Any], classes: tuple[str, ...]) -> None:
        self.path, self._classes = path, classes
        self._heading = json.dumps(settings, sort_keys=True, default=str).encode() + b"\n"
        self._starts: dict[bytes, int] = {}
        self._end = 0
        if not path.is_file():
            return
        with path.open("rb") as file:
            if file.readline() != self._heading:
                return
            self._end = len(self._heading)
            while (line := file.readline()).endswith(
                b"}\n"
            ) and b"\0" not in line:  # zeros follow a power cut
                self._starts[line.partition(b"\t")[0]] = self._end
                self._end += len(line)

    def __len__(self) -> int:
        return len(self._starts)

    def __contains__(self, identity: bytes) -> bool:
        return identity in self._starts

    def add(self, identity: bytes, entry: Entry) -> None:
        rows = np.empty(len(entry.found), ROW)
        rows["box"], rows["score"], rows["class_id"] = (
            entry.found.boxes,
            entry.found.scores,
            entry.found.class_ids,
        )
        positions = None if entry.positions is None else _text(entry.positions.astype("<f8"))
        fields = {**vars(entry), "found": _text(rows), "positions": positions}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.truncate(self._end)
            start = self._end or file.write(self._heading)
            length = file.write(identity + b"\t" + json.dumps(fields).encode() + b"\n")
        self._starts[identity], self._end = start, start + length

    def __getitem__(self, identity: bytes) -> Entry:
        with self.path.open("rb") as file:
            file.seek(self._starts[identity])
            fields = json.loads(file.readline().partition(b"\t")[2])
        rows = np.frombuffer(base64.b64decode(fields["found"]), ROW)
        fields["found"] = Detections(
            rows["box"], rows["score"], rows["class_id"].astype(np.int64), self._classes
        )
        if fields["positions"] is not None:
            fields["positions"] = np.frombuffer(base64.b64decode(fields["positions"]), "<f8").reshape(-1, 3)
        return Entry(**fields)


def identity_of(path: Path) -> bytes:
    """What tells this file, as it is now, from any other and from an earlier state of itself."""
    try:
        state = path.stat()
    except OSError:  # reading it will say what is wrong
        return b""
    return json.dumps([os.fspath(path.absolute()), state.st_size, state.st_mtime_ns]).encode()


def _text(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()
