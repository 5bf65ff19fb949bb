import pytest
from support.labelled import FILES, objects_of, on_disk, put

import skyspeck
from skyspeck.datasets.load import load_dataset, load_splits

TARGETS = ("yolo", "coco", "voc")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("format", FILES)
def test_objects_and_splits_survive(tmp_path, format, target):
    for split in ("train", "val"):  # both have an image called a
        on_disk(tmp_path / "data" / split, format)
    skyspeck.convert(tmp_path / "data", target, tmp_path / "out")
    before, after = load_splits(tmp_path / "data"), load_splits(tmp_path / "out")
    assert list(after) == ["train", "val"]
    for split, dataset in after.items():
        assert (dataset.format, objects_of(dataset), dataset.problems) == (
            target,
            objects_of(before[split]),
            (),
        )
        assert dataset.samples[0].image.read_bytes() == before[split].samples[0].image.read_bytes()


@pytest.mark.parametrize(("target", "ignored", "difficult"), [("yolo", 0, 0), ("coco", 1, 0), ("voc", 0, 1)])
def test_what_a_target_cannot_hold_is_said(cli, tmp_path, target, ignored, difficult):
    on_disk(tmp_path / "data", "visdrone", "0,0,9,9,0,0,0,0\n190,20,20,9,0,4,0,0")
    status, _, stderr = cli("convert", "data", "--to", target, "--out", "out")
    sample = load_dataset(tmp_path / "out").samples[0]
    assert (status, len(sample.ignored), sample.difficult.sum()) == (0, ignored, difficult)
    assert ("1 ignored" in stderr, "1 difficult" in stderr) == (not ignored, not difficult)
    assert (
        ("edge" in stderr.split("not carried", 1)[1])
        == (target == "yolo")
        == (round(sample.boxes[0, 2]) == 200)
    )


@pytest.mark.parametrize("target", TARGETS)
def test_awkward_class_names(tmp_path, target):
    on_disk(tmp_path / "data", "yolo")
    put(tmp_path / "data/classes.txt", 'no\n船 <&>: "é"')
    skyspeck.convert(tmp_path / "data", target, tmp_path / "out")
    assert load_dataset(tmp_path / "out").classes == ("no", '船 <&>: "é"')


def test_neither_the_data_nor_an_earlier_result_is_overwritten(tmp_path):
    data = on_disk(tmp_path / "data/images", "voc").parents[1]
    for out in (data, data / "Annotations", data.parent):
        with pytest.raises(skyspeck.SkyspeckError, match="overlaps"):
            skyspeck.convert(data, "yolo", out, overwrite=True)
    skyspeck.convert(data, "yolo", tmp_path / "out")
    with pytest.raises(skyspeck.SkyspeckError, match="--overwrite"):
        skyspeck.convert(data, "yolo", tmp_path / "out")
    assert skyspeck.convert(data, "yolo", tmp_path / "out", overwrite=True).objects == 2


def test_a_copy_asked_for_inside_the_data_does_not_become_part_of_it(tmp_path):
    on_disk(tmp_path, "yolo")
    skyspeck.convert(tmp_path, "voc", tmp_path / "copy")
    assert [load_dataset(each).format for each in (tmp_path, tmp_path / "copy")] == ["yolo", "voc"]
