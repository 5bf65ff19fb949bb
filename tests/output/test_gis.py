import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from skyspeck.output.gis import gis_writer

FIELDS = {"class": str, "score": float, "frame": int}
AWKWARD = 'véhicule "車"\\\n'
PLACES = [[-91.99382594, 46.84277386], [151.2, -33.8]]
PROPERTIES = [{"class": AWKWARD, "score": 0.9, "frame": 7}, {"class": "car", "score": None, "frame": 8}]


def written(path):
    with gis_writer(path, FIELDS) as write:
        scores = np.float32([0.9, 0.5])
        write(np.array([PLACES[0], [np.nan] * 2]), {"class": [AWKWARD, "lost"], "score": scores, "frame": 7})
        write(np.zeros((0, 2)), {"class": [], "score": [], "frame": 0})
        write(np.array(PLACES[1:]), {"class": "car", "score": [np.nan], "frame": np.array([8])})
    return path


def assert_features(text):
    features = json.loads(text)["features"]
    assert [feature["geometry"]["coordinates"] for feature in features] == PLACES
    assert [feature["properties"] for feature in features] == PROPERTIES


def gdal(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"no {tool} on PATH")
    done = subprocess.run([tool, *arguments], capture_output=True, encoding="utf-8", check=True)
    assert not done.stderr
    return done.stdout


def test_geojson(tmp_path):
    assert_features(written(tmp_path / "a.geojson").read_text("utf-8"))


def test_geopackage_extent(tmp_path):
    with closing(sqlite3.connect(written(tmp_path / "a.gpkg"))) as database:
        (extent,) = database.execute("SELECT min_x, min_y, max_x, max_y FROM gpkg_contents")
    assert extent == (PLACES[0][0], -33.8, 151.2, PLACES[0][1])


@pytest.mark.parametrize("name", ["a.geojson", "a b.gpkg"])
def test_gdal_reads_the_same_features_in_wgs84(tmp_path, name):
    path = written(tmp_path / name)
    assert_features(
        gdal(
            "ogr2ogr",
            "-f",
            "GeoJSON",
            "-lco",
            "RFC7946=YES",
            "-lco",
            "COORDINATE_PRECISION=8",
            "/vsistdout/",
            path,
        )
    )
    summary = gdal("ogrinfo", "-so", "-al", path)
    assert 'ID["EPSG",4326]' in summary and "Geometry: Point" in summary


def test_gdals_validator_passes_the_geopackage(tmp_path):
    system = Path("/usr/bin/python3")
    command = [system, "-m", "osgeo_utils.samples.validate_gpkg", "--extra", "--warning-as-error"]
    if (
        not system.exists()
        or subprocess.run([system, "-c", "import osgeo_utils"], capture_output=True).returncode
    ):
        pytest.skip("no python3-gdal")
    with gis_writer(tmp_path / "empty.gpkg", FIELDS):
        pass
    for path in (written(tmp_path / "a.gpkg"), tmp_path / "empty.gpkg"):
        assert subprocess.run([*command, path]).returncode == 0


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg"])
def test_an_interruption_leaves_the_earlier_file(tmp_path, name):
    before = written(tmp_path / name).read_bytes()
    with pytest.raises(KeyboardInterrupt), gis_writer(tmp_path / name, FIELDS):
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
