"""From the path that a user gives, a folder or an index file, to the data set's layout."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path
from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.formats.coco import is_index
from skyspeck.datasets.formats.files import read_lines
from skyspeck.datasets.formats.labels import quoted
from skyspeck.datasets.formats.markup import read_xml
from skyspeck.datasets.formats.yolo import (
    YAML_SUFFIXES,
    Description,
    find_description,
    may_describe,
    read_description,
)
from skyspeck.datasets.layout import Inventory, Layout, Listing
from skyspeck.datasets.layout_coco import coco_layout
from skyspeck.datasets.layout_paired import paired_layout
from skyspeck.datasets.naming import home_of, split_named, split_under
from skyspeck.datasets.recognise import format_of
from skyspeck.datasets.split_lists import described_sources
from skyspeck.media.photo import PHOTO_SUFFIXES
from skyspeck.media.sources import files_under

log = logging.getLogger(__name__)

KNOWN = "VisDrone, YOLO, COCO, VOC, RSOD, DOTA or HRSC2016"


def discover(given: str | Path) -> Layout:
    path = Path(os.path.abspath(local_path(given)))  # noqa: PTH100 (a link keeps its telling name)
    if not path.exists():
        raise SkyspeckError(f"{given} does not exist")
    return _folder(path) if path.is_dir() else _index(path)


def _folder(folder: Path) -> Layout:
    inventory = Inventory.of(folder)
    if inventory.formats in ([], ["yolo"]):
        description = find_description([folder])
        if description.sources and (layout := _described(description, folder, inventory)):
            return layout
    as_in_coco = split_named(folder.name) and (folder.parent / "annotations").is_dir()  # val2017, say
    home = home_of(folder.parent if as_in_coco else folder)
    if not (inventory.formats and inventory.images) and home != folder:
        return _part(folder, inventory, Inventory.of(home))
    name = _format(inventory)
    if name == "coco":
        return coco_layout(folder, inventory.labels["coco"], inventory.images)
    return paired_layout(name, inventory)


def _part(folder: Path, part: Inventory, whole: Inventory) -> Layout:
    """The user named only the images' folder, or only the labels'."""
    if part.formats:
        lists = {None: whole.labels.get(None, [])}
        name, whole = part.formats[0], replace(whole, labels=part.labels | lists)
    else:
        name = _format(whole if part.images else part)
    if name == "coco":
        split = split_under(whole.root, folder)
        if own := [each for each in whole.labels["coco"] if split in (None, split_under(whole.root, each))]:
            return coco_layout(whole.root, own, whole.images)
        raise SkyspeckError(f"no COCO index under {whole.root} is named for {split}: give the index itself")
    if part.formats:
        return paired_layout(name, whole)
    return paired_layout(name, whole, {"all": [folder]} if split_under(whole.root, folder) else None)


def _index(file: Path) -> Layout:
    suffix, home = file.suffix.lower(), home_of(file.parent)
    if suffix == ".json":
        return coco_layout(home, [file], files_under(home, PHOTO_SUFFIXES))
    if suffix in YAML_SUFFIXES:
        description = read_description(file)
        layout = _described(description, file.parent, None)
        return layout or paired_layout("yolo", Inventory.of(home), None, description)
    if may_describe(file):
        return paired_layout("yolo", Inventory.of(home), None, read_description(file))
    if suffix not in (".txt", ".xml"):
        raise SkyspeckError(
            f"{file} is not a data set's folder or index (data.yaml, COCO JSON or an image list)"
        )
    inventory = Inventory.of(home)
    if name := format_of(file):
        return paired_layout(name, replace(inventory, labels={name: [file]}))
    return paired_layout(_format(inventory), inventory, {"all": [file]})


def _described(description: Description, folder: Path, inventory: Inventory | None) -> Layout | None:
    """The layout that a data.yaml gives, or None if none of its paths leads anywhere."""
    sources, problems = described_sources(description, folder)
    if not sources:
        if problems:
            log.warning("%s; the splits are taken from the names of folders instead", problems[0])
        return None
    homes = [home_of(each if each.is_dir() else each.parent) for split in sources.values() for each in split]
    if inventory is None or not all(home.is_relative_to(folder) for home in homes):
        inventory = Inventory.of(*homes)
    name = "yolo" if "yolo" in inventory.formats else _format(inventory)
    if name == "coco":
        return coco_layout(folder, inventory.labels["coco"], inventory.images)
    layout = paired_layout(name, inventory, sources, description)
    return replace(
        layout, splits={split: partial(_with, each, problems) for split, each in layout.splits.items()}
    )


def _with(listing: Callable[[], Listing], problems: list[Problem]) -> Listing:
    listed = listing()
    return replace(listed, problems=listed.problems + problems)


def _format(inventory: Inventory) -> str:
    unknown = inventory.labels.get(None, [])
    if inventory.formats[:1] in ([], ["coco"]):
        # An index that does not show it in its first lines must not drop out, and its split with it.
        names = {index.name for index in inventory.labels.get("coco", [])}
        for file in (file for file in unknown if file.suffix.lower() == ".json"):
            if (not names or file.name in names or split_named(file.stem)) and is_index(file):
                inventory.labels.setdefault("coco", []).append(file)
    if formats := inventory.formats:
        if len(formats) > 1:
            log.info("%s holds labels as %s; reading %s", inventory.root, " and ".join(formats), formats[0])
        return formats[0]
    stems = {image.stem for image in inventory.images}
    # A file that should have been a label file may be able to say what is wrong with it.
    for file in (file for file in unknown if file.stem in stems and file.suffix.lower() != ".json"):
        if lines := read_lines(file):
            if file.suffix.lower() == ".txt":
                number, line = lines[0]
                raise SkyspeckError(f"{file}:{number}: {quoted(line)} is not a label in {KNOWN} form")
            read_xml(file)
    if inventory.images and find_description([inventory.root]).names:
        return "yolo"
    what = "labels" if inventory.images else "images or labels"
    raise SkyspeckError(f"found no {what} in {inventory.root} (looked for {KNOWN})")
