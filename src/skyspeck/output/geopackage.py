"""A GeoPackage 1.3 of one point layer, written with SQLite alone so that photos need no GDAL."""

import sqlite3
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

Feature = tuple[float, float, list[Any]]  # lon, lat and the attributes in the order of their fields

WGS84 = 4326
_WGS84_WKT = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563,AUTHORITY["EPSG","7030"]],'
    'AUTHORITY["EPSG","6326"]],PRIMEM["Greenwich",0,AUTHORITY["EPSG","8901"]],'
    'UNIT["degree",0.0174532925199433,AUTHORITY["EPSG","9122"]],'
    'AXIS["Latitude",NORTH],AXIS["Longitude",EAST],AUTHORITY["EPSG","4326"]]'
)
# The tables and rows that the standard requires of every file. No journal: the file is scratch until whole.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA application_id = {int.from_bytes(b"GPKG")};
PRAGMA user_version = 10300;
CREATE TABLE gpkg_spatial_ref_sys (
    srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL,
    organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);
INSERT INTO gpkg_spatial_ref_sys VALUES
    ('Undefined Cartesian SRS', -1, 'NONE', -1, 'undefined', NULL),
    ('Undefined geographic SRS', 0, 'NONE', 0, 'undefined', NULL),
    ('WGS 84', {WGS84}, 'EPSG', {WGS84}, '{_WGS84_WKT}', NULL);
CREATE TABLE gpkg_contents (
    table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE,
    description TEXT DEFAULT '', last_change DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),
    min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE,
    srs_id INTEGER REFERENCES gpkg_spatial_ref_sys (srs_id));
CREATE TABLE gpkg_geometry_columns (
    table_name TEXT NOT NULL UNIQUE REFERENCES gpkg_contents (table_name), column_name TEXT NOT NULL,
    geometry_type_name TEXT NOT NULL, srs_id INTEGER NOT NULL REFERENCES gpkg_spatial_ref_sys (srs_id),
    z TINYINT NOT NULL, m TINYINT NOT NULL, PRIMARY KEY (table_name, column_name));
"""
_COLUMN_TYPES = {str: "TEXT", int: "INTEGER", float: "DOUBLE"}
# "GP", version 0, little-endian with no envelope, the CRS; then little-endian WKB of type 1, a point.
_POINT_HEADER = struct.pack("<2sBBiBI", b"GP", 0, 1, WGS84, 1, 1)


@contextmanager
def geopackage_sink(
    path: Path, layer: str, fields: Mapping[str, type]
) -> Iterator[Callable[[list[Feature]], None]]:
    columns = "".join(f", {_quoted(name)} {_COLUMN_TYPES[kind]}" for name, kind in fields.items())
    insert = f"INSERT INTO {_quoted(layer)} VALUES (NULL, ?{', ?' * len(fields)})"
    extent: list[Any] = [None] * 4

    def add(features: list[Feature]) -> None:
        rows = ([_POINT_HEADER + struct.pack("<2d", lon, lat), *row] for lon, lat, row in features)
        database.executemany(insert, rows)
        for axis in (0, 1) if features else ():
            values = [feature[axis] for feature in features] + [v for v in extent[axis::2] if v is not None]
            extent[axis::2] = min(values), max(values)

    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_SCHEMA)
            key = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
            database.execute(f"CREATE TABLE {_quoted(layer)} ({key}, geom POINT{columns})")
            yield add
            database.execute(
                "INSERT INTO gpkg_contents (table_name, data_type, min_x, min_y, max_x, max_y, srs_id)"
                " VALUES (?, 'features', ?, ?, ?, ?, ?)",
                (layer, *extent, WGS84),
            )
            database.execute(
                "INSERT INTO gpkg_geometry_columns VALUES (?, 'geom', 'POINT', ?, 0, 0)", (layer, WGS84)
            )
            database.commit()
    except sqlite3.OperationalError as error:  # such as a full disk
        raise OSError(f"cannot write {layer}.gpkg in {path.parent}: {error}") from error


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
