import numpy as np
import pytest

pytest.importorskip("rasterio")

from support.rasters import write_raster

from skyspeck.geo.terrain import open_terrain


@pytest.mark.parametrize("declared", [-9999, None])
def test_a_hole_is_no_ground(tmp_path, declared):
    elevations = np.full((40, 40), 500, np.float32)
    elevations[:10] = -9999
    terrain = open_terrain(write_raster(tmp_path / "dem.tif", elevations, nodata=declared))
    assert (terrain.lowest, terrain.highest) == (500, 500)
