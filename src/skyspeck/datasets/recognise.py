"""Telling a label file's format from how it begins."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from skyspeck.datasets.formats.dota import HEADERS

# Where a folder holds several, the one that says most goes first: the others were probably made from it.
FORMATS = ("visdrone", "dota", "hrsc2016", "rsod", "voc", "coco", "yolo")
FILES_ASKED = 8  # that many recognised files decide for their folder

_NUMBER = r"[-+]?[\d.,]*\d[\d.]*(?:e[-+]?\d+)?"
_TEXT_ROWS = {
    "visdrone": re.compile(r"""(["']?[-+\d.e]+["']? *[,;\t] *){5}["']?\d+(\.0*)?([^.\d].*)?"""),
    "dota": re.compile(rf"({'|'.join(HEADERS)})[\w ]*:.*|(?>{_NUMBER}\s+){{8}}[^\d\s.+-].*"),
    "rsod": re.compile(r'.+\.(jpe?g|png|bmp)"?\s.*\S(\s+"?[-+\d.e]+"?){4}'),
    "yolo": re.compile(rf"\d+(\.0*)?(e\+00)?(?>[\s,;]+{_NUMBER}){{4}}.*"),
}


def format_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            start = file.read(8192).decode("utf-8-sig", "replace").lower()
    except OSError:
        return None
    suffix = path.suffix.lower()
    if suffix == ".json":
        keys = re.search(r'"(images|annotations?|categories|licenses)"\s*:\s*\[', start)
        return "coco" if keys and start.lstrip().startswith("{") else None
    if suffix == ".xml":
        if "<hrsc_image" in start:
            return "hrsc2016"
        in_rsod = [part.lower() for part in path.parts[-3:-1]] == ["annotation", "xml"]
        return ("rsod" if in_rsod else "voc") if re.search(r"<(\w+:)?annotation[\s/>]", start) else None
    rows = (line.strip()[:200] for line in start.splitlines() if line.strip())
    formats = (name for row in rows for name, pattern in _TEXT_ROWS.items() if pattern.fullmatch(row))
    return next(formats, None)


def by_format(files: Iterable[Path]) -> dict[str | None, list[Path]]:
    """Label files by format. Each folder's text files share one, as do its XML files; None is unknown."""
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for file in files:
        suffix = file.suffix.lower()
        groups[file if suffix == ".json" else file.parent, suffix].append(file)
    found: dict[str | None, list[Path]] = defaultdict(list)
    for group in groups.values():
        votes: Counter[str] = Counter()
        for name in filter(None, map(format_of, group)):
            votes[name] += 1
            if votes.total() == FILES_ASKED:
                break
        found[votes.most_common(1)[0][0] if votes else None] += group
    return found
