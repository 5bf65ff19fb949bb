"""Putting the page together. Users' text reaches it only as JSON, and the script sets it only as text."""

import base64
import hashlib
import io
import itertools
import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from skyspeck.core.card import Card
from skyspeck.core.files import atomic_path
from skyspeck.geo.sites import Site
from skyspeck.media.video import is_video
from skyspeck.output.drawing import colour_of
from skyspeck.output.report.backdrop import backdrop
from skyspeck.output.report.crops import crop_regions

SCRIPTS = ("review.js", "map.js", "gallery.js", "page.js")


def write_report(
    path: Path, title: str, columns: Mapping[str, np.ndarray], sites: list[Site], card: Card, notes: list[str]
) -> None:
    """`columns` has a row for each object, site after site."""
    data = {
        "title": title,
        "notes": notes,
        "terms": card.terms,
        "colours": {name: "#{:02x}{:02x}{:02x}".format(*colour_of(i)) for i, name in enumerate(card.classes)},
        "views": sum(len(site.views) for site in sites),
        "columns": {name: values.tolist() for name, values in columns.items()},
        "pictures": [picture for site in sites for picture in _pictures(site)],
        "paths": [path for site in sites for path in _flight_paths(site)],
        "backdrops": [layer for site in sites if (layer := _backdrop(site))],
    }
    assets = files(__package__)
    script = "\n".join(assets.joinpath(name).read_text("utf-8") for name in SCRIPTS)
    page = Template(assets.joinpath("page.html").read_text("utf-8")).substitute(
        style=assets.joinpath("page.css").read_text("utf-8"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )
    with atomic_path(path) as scratch:
        scratch.write_bytes(page.encode())


def _pictures(site: Site) -> list[tuple[str, list[int]]]:
    """For each object its crop, and its box there in hundredths of the crop's side."""
    best, pictures = site.objects.best, {}
    for index in np.unique(best.view).tolist():
        view, objects = site.views[index], np.flatnonzero(best.view == index)
        boxes = view.found.boxes[best.row[objects]]
        regions = crop_regions(boxes, view.geometry.size)
        inside = (boxes - np.tile(regions[:, :2], 2)) * 100 / (regions[:, 2:3] - regions[:, :1])
        for row, box in zip(objects.tolist(), inside.round().astype(int).tolist(), strict=True):
            pictures[row] = _base64(view.crops[best.row[row]]), box
    return [pictures[row] for row in range(len(best))]


def _flight_paths(site: Site) -> list[list[list[float]]]:
    """The cameras in order, as one line for each video and for each folder of photos."""

    def flight(index: int) -> object:
        source = site.views[index].source
        return source if is_video(source) else Path(source).parent

    cameras = site.alignment.cameras
    return [
        site.plane.lonlat(np.array([cameras[index].position[:2] for index in run])).round(7).tolist()
        for _, run in itertools.groupby(range(len(cameras)), flight)
    ]


def _backdrop(site: Site) -> dict[str, Any] | None:
    if not (layer := backdrop(site)):
        return None
    pixels, bounds = layer
    webp = io.BytesIO()
    Image.fromarray(pixels).save(webp, "WEBP", quality=75, method=0)
    return {"corners": site.plane.lonlat(bounds.reshape(2, 2)).tolist(), "webp": _base64(webp.getvalue())}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
