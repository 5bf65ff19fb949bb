import pytest
from support.labelled import FILES, OBJECTS, YOLO, coco_json, objects_of, on_disk, photo, put, voc_xml

from skyspeck import SkyspeckError
from skyspeck.datasets.load import load_dataset, load_splits

NAMES = "names: [car, bus]\n"
VISDRONE = FILES["visdrone"][2]
IMAGE = None

ROBOFLOW = {
    "train/images/a.jpg": IMAGE,
    "train/labels/a.txt": YOLO,
    "valid/images/b.jpg": IMAGE,
    "valid/labels/b.txt": YOLO,
    "README.roboflow.txt": "Exported on May 1\n2 images",
}
ULTRALYTICS = {
    "images/train/a.jpg": IMAGE,
    "labels/train/a.txt": YOLO,
    "images/val/b.jpg": IMAGE,
    "labels/val/b.txt": YOLO,
}
VOC = {
    "JPEGImages/a.jpg": IMAGE,
    "Annotations/a.xml": voc_xml(),
    "JPEGImages/b.jpg": IMAGE,
    "Annotations/b.xml": voc_xml(),
}

# In each, a.jpg is for training and b.jpg for validation.
LAYOUTS = {
    "roboflow": ROBOFLOW | {"data.yaml": "train: ../train/images\nval: ../valid/images\n" + NAMES},
    "stale paths": ROBOFLOW
    | {"data.yaml": "train: /content/x/Train/images\nval: D:\\x\\valid\\images\n" + NAMES},
    "paths that lead nowhere": ROBOFLOW | {"data.yaml": "train: gone\nval: lost\n" + NAMES},
    "ultralytics": ULTRALYTICS
    | {"data.yaml": "path: ../datasets/x\ntrain: images/train\nval: images/val\ntest:\n" + NAMES},
    "one level down": {
        f"x/{name}": text for name, text in (ULTRALYTICS | {"classes.txt": "car\nbus"}).items()
    },
    "folders that only the yaml explains": {
        **{"may/a.jpg": IMAGE, "may/a.txt": YOLO, "june/b.jpg": IMAGE, "june/b.txt": YOLO},
        "data.yaml": "train: [may]\nval: june\n" + NAMES,
    },
    "darknet": {
        **{"obj/a.jpg": IMAGE, "obj/a.txt": YOLO, "obj/b.jpg": IMAGE, "obj/b.txt": YOLO},
        **{"obj.names": "car\nbus", "train.txt": "data/obj/a.jpg", "valid.txt": "data\\obj\\b.jpg\r\n"},
    },
    "coco": {
        **{"train2017/a.jpg": IMAGE, "annotations/instances_train2017.json": coco_json(["a.jpg"])},
        **{"val2017/b.jpg": IMAGE, "annotations/instances_val2017.json": coco_json(["b.jpg"])},
        "annotations/captions_val2017.json": '{"images": [], "annotations": []}',
    },
    "roboflow coco": {
        **{"train/a.jpg": IMAGE, "train/_annotations.coco.json": coco_json(["a.jpg"])},
        **{"valid/b.jpg": IMAGE, "valid/_annotations.coco.json": coco_json(["b.jpg"])},
    },
    "voc": VOC
    | {"ImageSets/Main/train.txt": "a", "ImageSets/Main/val.txt": "b", "ImageSets/Main/car_val.txt": "b 1"},
    "voc trainval": VOC | {"ImageSets/Main/trainval.txt": "a\nb", "ImageSets/Main/val.txt": "b"},
    "voc with only a val list": VOC | {"ImageSets/Main/val.txt": "b"},
    "visdrone": {
        **{
            "VisDrone2019-DET-train/images/a.jpg": IMAGE,
            "VisDrone2019-DET-train/annotations/a.txt": VISDRONE,
        },
        **{"VisDrone2019-DET-val/images/b.jpg": IMAGE, "VisDrone2019-DET-val/annotations/b.txt": VISDRONE},
        "VisDrone2019-DET-val/labels/b.txt": "3 0.5 0.5 0.5 0.5",
        "VisDrone2019-DET-test-challenge/images/c.jpg": IMAGE,
        "__MACOSX/VisDrone2019-DET-val/annotations/._b.txt": "\0\5",
    },
}


def build(root, files):
    for name, text in files.items():
        photo(root / name) if text is IMAGE else put(root / name, text)
    return root


def stems(dataset):
    return "".join(sample.image.stem for sample in dataset.samples)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_splits_are_found_and_nothing_is_written(tmp_path, layout):
    before = set(build(tmp_path, LAYOUTS[layout]).rglob("*"))
    splits = load_splits(tmp_path)
    assert {name: stems(split) for name, split in splits.items()} == {"train": "a", "val": "b"}
    assert all(objects_of(split) == OBJECTS and not split.failures for split in splits.values())
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("layout", "given"),
    [
        ("roboflow", "data.yaml"),
        ("roboflow", "valid"),
        ("roboflow", "valid/images"),
        ("ultralytics", "images/val"),
        ("ultralytics", "labels/val"),
        ("ultralytics", "images"),
        ("darknet", "valid.txt"),
        ("darknet", "obj.names"),
        ("coco", "annotations/instances_val2017.json"),
        ("coco", "annotations"),
        ("coco", "val2017"),
        ("roboflow coco", "valid"),
        ("voc", "ImageSets/Main/val.txt"),
        ("voc", "Annotations/b.xml"),
        ("voc", "Annotations"),
        ("voc", "JPEGImages"),
        ("visdrone", "VisDrone2019-DET-val"),
    ],
)
def test_a_part_or_an_index_may_be_given(tmp_path, layout, given):
    dataset = load_dataset(build(tmp_path, LAYOUTS[layout]) / given, "val")
    assert (stems(dataset), objects_of(dataset), dataset.failures) == ("b", OBJECTS, [])


def test_a_yaml_may_lie_apart_from_its_data(tmp_path):
    build(tmp_path / "data", ULTRALYTICS)
    index = put(tmp_path / "configs/x.yaml", "path: ../data\ntrain: images/train\nval: images/val\n" + NAMES)
    assert objects_of(load_dataset(index, "val")) == OBJECTS


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_images_of_one_name_stay_in_their_splits(tmp_path, format):
    for split, size in (("train", (200, 100)), ("val", (400, 200))):
        photo(tmp_path / f"images/{split}/a.jpg", size)
        put(
            tmp_path / (f"annotations/{split}.json" if format == "coco" else f"labels/{split}/a.txt"),
            FILES[format][2],
        )
    assert {name: split.samples[0].width for name, split in load_splits(tmp_path).items()} == {
        "train": 200,
        "val": 400,
    }


def test_an_ambiguous_image_name_is_refused(tmp_path):
    build(tmp_path, {"may/a.jpg": IMAGE, "june/a.jpg": IMAGE, "labels.json": coco_json()})
    with pytest.raises(SkyspeckError, match=r"'a\.jpg' could mean"):
        load_dataset(tmp_path)


def test_class_lists_that_differ_are_matched_by_name(tmp_path):
    swapped = "1 0.2 0.2 0.2 0.2\n0 0.7 0.7 0.4 0.4\n"
    build(
        tmp_path,
        ROBOFLOW
        | {"train/classes.txt": "car\nbus", "valid/classes.txt": "Bus\nCar", "valid/labels/b.txt": swapped},
    )
    assert [objects_of(split) for split in load_splits(tmp_path).values()] == [OBJECTS, OBJECTS]


def test_the_wanted_split_or_the_next_best(tmp_path):
    on_disk(tmp_path / "train", "voc")
    assert load_dataset(tmp_path, "val").split == "train"
    on_disk(tmp_path / "test", "voc")
    assert load_dataset(tmp_path, "val").split == "test"
    assert list(load_splits(tmp_path / "test")) == ["all"]
    assert len(load_dataset(tmp_path, "all", insist=True).samples) == 2
    with pytest.raises(SkyspeckError, match="no split 'val'"):
        load_dataset(tmp_path, "val", insist=True)


def test_rsod_keeps_its_images_without_labels_and_voc_does_not(tmp_path):
    build(tmp_path / "voc", VOC | {"JPEGImages/c.jpg": IMAGE})
    assert stems(load_dataset(tmp_path / "voc")) == "ab"
    on_disk(tmp_path / "rsod", "rsod")
    build(tmp_path / "rsod", {"x/Annotation/xml/a.xml": voc_xml(), "x/JPEGImages/c.jpg": IMAGE})
    dataset = load_dataset(tmp_path / "rsod")
    assert (dataset.format, stems(dataset), objects_of(dataset), dataset.problems) == (
        "rsod",
        "ac",
        OBJECTS,
        (),
    )


def test_a_fault_in_one_split_does_not_touch_another(tmp_path):
    build(tmp_path, LAYOUTS["roboflow"] | {"train/labels/gone.txt": YOLO, "train/labels/a.txt": "0 x"})
    assert load_dataset(tmp_path, "val").problems == ()


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        ({}, "gone", "does not exist"),
        ({}, ".", "no images or labels"),
        ({"a.jpg": IMAGE}, ".", "no labels"),
        ({"a.jpg": IMAGE}, "a.jpg", "not a data set"),
        ({"a.xml": voc_xml()}, ".", "has an image"),
        ({"a.xml": voc_xml(), "a.jpg": "text"}, ".", "no usable image"),
        ({"images/val/a.jpg": IMAGE, "images/b.jpg": IMAGE, "labels/b.txt": YOLO}, "images/val", "none of"),
        ({"a.json": "[1]"}, "a.json", "expected a COCO index"),
        ({"data.yaml": "names: [a\nb: c"}, "data.yaml", "data.yaml:2: .*not YAML"),
    ],
)
def test_what_is_no_data_set(tmp_path, files, given, message):
    with pytest.raises(SkyspeckError, match=message):
        load_dataset(build(tmp_path, files) / given)
