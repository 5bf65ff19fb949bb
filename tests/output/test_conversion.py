import pytest
from support.labelled import FILES, OBJECTS, objects_of, on_disk

import skyspeck
from skyspeck.datasets.load import load_dataset


@pytest.mark.parametrize("target", ["coco", "voc", "yolo"])
def test_a_name_that_is_not_utf8_can_be_read_back(tmp_path, target):
    labels = on_disk(tmp_path / "data", "visdrone")
    for file in (labels, tmp_path / "data" / FILES["visdrone"][0]):
        file.rename(file.with_stem("caf\udce9"))
    skyspeck.convert(tmp_path / "data", target, tmp_path / "out")
    assert objects_of(load_dataset(tmp_path / "out")) == OBJECTS
