"""Folders of label files: what the files are called, and writing them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from skyspeck.datasets.naming import folded


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def bare_stems(names: Sequence[str]) -> dict[str, str]:
    """The stem of each POSIX path, which is what benchmarks go by; nothing if two would share one."""
    stems = {name: PurePosixPath(name).stem for name in names}
    return stems if max(Counter(map(folded, stems.values())).values(), default=0) == 1 else {}
