"""YOLO: rows of `class cx cy w h` or of a polygon, in fractions, with the class names in another file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from skyspeck.datasets.formats.files import MEGABYTE, UnreadableFile, read_bytes, read_lines
from skyspeck.datasets.formats.labels import Label, Labels, bounds, numbers, quoted
from skyspeck.datasets.naming import split_named

YAML_SUFFIXES = (".yaml", ".yml")
NAME_LIST_SUFFIXES = (".names", ".labels")
NAME_LISTS = ("classes.txt", "labels.txt")
LARGEST_FRACTION = 2.0  # a box may hang over the edge, but more than this is in pixels


@dataclass(frozen=True)
class Description:
    """What `data.yaml` or `classes.txt` says. Other keys, such as `download`, are never acted on."""

    origin: Path | str = ""
    names: Mapping[float, str] = field(default_factory=dict)
    base: str = ""
    sources: Mapping[str, list[str]] = field(default_factory=dict)  # each split's folders or image lists
    keypoints: bool = False


def read_yolo(path: Path, description: Description) -> Labels:
    return Labels(path, fractions=True).parsed(read_lines(path), lambda line: _label(line, description))


def _label(line: str, description: Description) -> Label:
    fields = line.split()
    if len(fields) < 5:
        raise ValueError(f"expected class cx cy width height, separated by spaces, not {quoted(line)}")
    number, *values = numbers(fields[:5] if description.keypoints else fields)
    score = values.pop() if len(values) % 2 else None
    if max(values) > LARGEST_FRACTION:
        raise ValueError(f"{max(values):g} is not a fraction of the image's side")
    if number < 0 or not number.is_integer():
        raise ValueError(f"{number:g} is not a class number")
    if description.names and number not in description.names:
        raise ValueError(
            f"class {number:g} is not among the {len(description.names)} in {description.origin}"
        )
    if len(values) == 4:
        x, y, width, height = values
        box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    else:
        box = bounds(values)
    return Label(box, description.names.get(number) or str(int(number)), score=score)


def may_describe(path: Path) -> bool:
    return path.suffix.lower() in YAML_SUFFIXES + NAME_LIST_SUFFIXES or path.name.lower() in NAME_LISTS


def find_description(folders: Iterable[Path]) -> Description:
    """The description in the first of these folders that has one. YAML goes before a list of names."""
    for folder in folders:
        try:
            files = sorted(file for file in folder.iterdir() if may_describe(file) and file.name[0] != ".")
        except OSError:
            continue
        files.sort(key=lambda file: (file.suffix.lower() not in YAML_SUFFIXES, file.stem.lower() != "data"))
        for file in files:
            if (
                file.suffix.lower() not in YAML_SUFFIXES
                or file.stem.lower() == "data"
                or _mentions_names(file)
            ):
                description = read_description(file)
                if description.names:
                    return description
    return Description()


def read_description(path: Path) -> Description:
    if path.suffix.lower() not in YAML_SUFFIXES:
        return Description(path, dict(enumerate(line for _, line in read_lines(path, comments=False))))
    try:
        # BaseLoader builds only strings, lists and maps, so a class called "no" or "007" keeps its name.
        content = yaml.load(read_bytes(path, MEGABYTE), yaml.BaseLoader)
        if not isinstance(content, dict):
            raise ValueError("expected keys such as train, val and names")
        keys = {str(key).lower(): value for key, value in content.items()}
        sources = {
            split: _texts(keys[key], key) for key in keys if (split := split_named(key)) and key.isalpha()
        }
        base = "".join(_texts(keys.get("path", ""), "path"))
        return Description(path, _names(keys.get("names") or []), base, sources, "kpt_shape" in keys)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise UnreadableFile(path, line, f"not YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise UnreadableFile(path, None, str(error)) from error


def _mentions_names(path: Path) -> bool:
    """Folders above the data may hold any YAML, whose faults are not the data's."""
    return path.stat().st_size <= MEGABYTE and b"names" in read_bytes(path).lower()


def _names(names: Any) -> dict[float, str]:
    if isinstance(names, str):
        raise ValueError(f"names must be a list or a map of class names, not {quoted(names)}")
    texts = list(names.values()) if isinstance(names, dict) else names
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError("every entry of names must be a class name")
    keys = numbers(list(names)) if isinstance(names, dict) else range(len(names))
    return dict(sorted(zip(keys, map(str.strip, texts), strict=True)))


def _texts(value: Any, key: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise ValueError(f"{key} must be a path or a list of paths")
    return [each.strip() for each in values if each.strip() not in ("", "null", "~")]
