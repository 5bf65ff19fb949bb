"""Reading label files, within limits and with the place of each fault."""

import codecs
import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Problem

MEGABYTE = 1 << 20
LABEL_FILE_LIMIT = 32 * MEGABYTE  # one image's labels; DOTA's largest are about 1 MB
INDEX_FILE_LIMIT = 1024 * MEGABYTE  # a whole data set's; COCO's own is 450 MB
STRING_OR_NOT_A_NUMBER = re.compile(rb'(?P<string>"(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')


class UnreadableFile(SkyspeckError):
    def __init__(self, file: Path, line: int | None, cause: str) -> None:
        self.problem = Problem("unreadable file", file, line, " ".join(cause.split()), "fatal")
        super().__init__(str(self.problem))


@contextmanager
def uncollected() -> Iterator[None]:
    """Parsing makes millions of small objects and no cycles; looking for cycles would double its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def read_bytes(path: Path, limit: int = LABEL_FILE_LIMIT) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise UnreadableFile(path, None, f"it is over the limit of {limit // MEGABYTE} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(path, None, error.strerror or str(error)) from error


def read_text(path: Path, limit: int = LABEL_FILE_LIMIT) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(path, line, "it is not UTF-8 text: save it again as UTF-8") from error


def read_lines(path: Path, comments: bool = True, limit: int = LABEL_FILE_LIMIT) -> list[tuple[int, str]]:
    """Each line that holds something, stripped, with its number."""
    lines = enumerate(map(str.strip, read_text(path, limit).splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not (comments and line[:2] in ("#", "# "))]


def read_json(path: Path, shape: Any, what: str) -> Any:
    """The file as `shape`, a type that msgspec checks. Numbers may be in quotes; other keys are skipped."""
    import msgspec  # `detect` writes the text formats, and should start without it

    raw = read_bytes(path, INDEX_FILE_LIMIT).removeprefix(codecs.BOM_UTF8)
    if b"NaN" in raw or b"Infinity" in raw:  # not JSON, but Python and pandas write them for missing values
        raw = STRING_OR_NOT_A_NUMBER.sub(lambda match: match["string"] or b"null", raw)
    try:
        return msgspec.json.decode(raw, type=shape, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise UnreadableFile(path, None, f"expected {what}: {error}") from error
    except ValueError as error:
        read_text(path, INDEX_FILE_LIMIT)  # names a fault of encoding
        at = int(place[1]) if (place := re.search(r"byte (\d+)", str(error))) else len(raw)
        near = raw[max(at - 20, 0) : at + 20].decode(errors="ignore")
        raise UnreadableFile(path, raw.count(b"\n", 0, at) + 1, f"not JSON near {near!r}: {error}") from error
