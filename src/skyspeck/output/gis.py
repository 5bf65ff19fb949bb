"""Points with attributes as GeoJSON or GeoPackage, written as they come."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from skyspeck.core.files import atomic_path
from skyspeck.output.geopackage import Feature, geopackage_sink

Columns = Mapping[str, Sequence[Any] | np.ndarray | str | float]
WritePoints = Callable[[np.ndarray, Columns], None]

DEGREE_DECIMALS = 8  # a millimetre
ATTRIBUTE_DECIMALS = 4


@contextmanager
def gis_writer(path: Path, fields: Mapping[str, type]) -> Iterator[WritePoints]:
    """A function `write(lonlat [N, 2], columns)` that adds WGS 84 points to a .geojson or .gpkg file.

    `fields` gives each attribute's type: str, int or float. A column holds a value for each point, or one
    for all. Points whose position is NaN are left out. The file takes its name when the block ends.
    """
    sink = {".geojson": _geojson_sink, ".gpkg": geopackage_sink}[path.suffix]
    with atomic_path(path) as scratch, sink(scratch, path.stem, fields) as add:

        def write(lonlat: np.ndarray, columns: Columns) -> None:
            placed = np.isfinite(lonlat).all(1)
            values = [_plain(columns[name], kind, placed) for name, kind in fields.items()]
            points = np.round(lonlat[placed].astype(float), DEGREE_DECIMALS).tolist()
            add([(lon, lat, row) for (lon, lat), *row in zip(points, *values, strict=True)])

        yield write


def _plain(column: Any, kind: type, rows: np.ndarray) -> list[Any]:
    """A column as Python values, None for NaN."""
    values = np.broadcast_to(np.asarray(column, kind), rows.shape)[rows]
    if kind is float:
        return [value if value == value else None for value in values.round(ATTRIBUTE_DECIMALS).tolist()]
    if kind is str:  # a file name need not be valid Unicode, but these formats' text must be
        return [text.encode(errors="replace").decode() for text in values.tolist()]
    return values.tolist()


@contextmanager
def _geojson_sink(
    path: Path, layer: str, fields: Mapping[str, type]
) -> Iterator[Callable[[list[Feature]], None]]:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"type": "FeatureCollection", "name": {encode(layer)}, "features": [')
        separator = "\n"

        def add(features: list[Feature]) -> None:
            nonlocal separator
            for lon, lat, row in features:
                point = {"type": "Point", "coordinates": [lon, lat]}
                properties = dict(zip(fields, row, strict=True))
                file.write(
                    separator + encode({"type": "Feature", "geometry": point, "properties": properties})
                )
                separator = ",\n"

        yield add
        file.write("\n]}\n")
