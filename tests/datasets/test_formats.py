import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from support.labelled import FILES, OBJECTS, YOLO, coco_json, objects_of, on_disk, photo, put, voc_xml

from skyspeck import SkyspeckError
from skyspeck.datasets.dataset import EVERY_CLASS
from skyspeck.datasets.load import load_dataset

SAVINGS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n\t\n"),
    "stray spaces": lambda text: " " + text.replace("\n", " \t\n  ").replace(",", " , "),
    "no last newline": str.rstrip,
}


def expected(format):
    return [("ship" if format == "hrsc2016" else name, box) for name, box in OBJECTS]


def kinds(dataset):
    return [(problem.kind, problem.line) for problem in dataset.problems]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", FILES)
def test_a_format_is_recognised_however_it_was_saved(tmp_path, format, saving):
    on_disk(tmp_path, format, SAVINGS[saving](FILES[format][2]))
    dataset = load_dataset(tmp_path)
    assert (dataset.format, objects_of(dataset), dataset.problems) == (format, expected(format), ())


@pytest.mark.parametrize("rename", [str.upper, str.lower])
@pytest.mark.parametrize("format", FILES)
def test_letter_case_of_folders_and_suffixes(tmp_path, format, rename):
    on_disk(tmp_path / "Küste 港 1", format, rename=rename)
    assert objects_of(load_dataset(tmp_path)) == expected(format)


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("visdrone", "1,1,5,5,1,4,0,0\n\n1,1,five,5,1,4,0,0", r"a.txt:3: .*'five' is not a usable number"),
        ("visdrone", "1,1,5,5,1,4,0,0\n1,1,nan,5,1,4,0,0", r"a.txt:2: .*'nan'"),
        ("visdrone", "1,1,5,5,1,4,0,0\n1,,5,5,1,4,0,0", r"a.txt:2: .*''"),
        ("visdrone", "1,1,5,5,1,12,0,0", r"a.txt:1: .*class 12"),
        ("visdrone", "1,7,1,1,5,5,1,4,0,0", r"a.txt:1: .*expected left,top"),
        ("visdrone", "1,1,5,5,1,4,0,0".encode("utf-16"), r"a.txt:1: .*UTF-8"),
        ("yolo", YOLO + "2 0.5 0.5 0.1 0.1", r"a.txt:3: .*class 2 is not among the 2 in .*classes.txt"),
        ("yolo", "0 40 20 40 20", r"a.txt:1: .*40 is not a fraction"),
        ("yolo", "0 0,2 0,2 0,2 0,2", r"a.txt:1: .*'0,2'"),
        ("yolo", YOLO + "0 0.5 0.5", r"a.txt:3: .*expected class cx cy"),
        ("yolo", "car is here", r"a.txt:1: "),
        ("dota", "gsd:1\n1 1 5 1 5 5 1 5 0", r"a.txt:2: .*a class name"),
        ("dota", "1 1 5 1 5 5 1 5 car 0 7", r"a.txt:1: .*a class name"),
        ("visdrone", "1,1,5,5,1,4,0,0\n#REF!,1,5,5,1,4,0,0", r"a.txt:2: .*#REF!"),
        ("rsod", "a.jpg\tcar\t1\t1\t5\t5\na.jpg\tcar\tabout 1\t1\t5\t5", r"a.txt:2: .*'about 1'"),
        ("voc", voc_xml().replace("<xmax>180</xmax>", ""), r"a.xml:4: .*no <xmax>"),
        ("voc", voc_xml()[:-20], r"a.xml:4: .*XML"),
        ("voc", '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>', r"a.xml:1: .*entity"),
        ("voc", "<annotation>" + "<a>" * 100_000, r"a.xml:1: .*nested"),
        ("coco", coco_json()[:-30], r"instances.json:\d+: .*not JSON"),
        ("coco", coco_json(categories=[{"id": 5, "name": "car"}]), r"annotation 2: category_id '90'"),
        ("coco", coco_json().replace("80,", "NaN,"), r"instances.json: .*bbox"),
        ("coco", coco_json().replace("80,", '"nan",'), r"annotation 2: expected a bbox"),
        ("coco", coco_json().replace("80,", '"wide",'), r"annotations\[1\].bbox\[2\]"),
        ("coco", coco_json().encode("utf-16"), r"instances.json:1: .*UTF-8"),
        ("coco", coco_json().replace("bus", "café").encode("cp1252"), r"instances.json:\d+: .*UTF-8"),
        ("voc", voc_xml().encode("utf-16"), r"a.xml:1: .*UTF-8"),
        ("coco", '{"images": [], "info": ' + "[" * 1_000_000, r"instances.json: .*Stack overflow"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_names_file_line_and_cause(tmp_path, format, text, message):
    on_disk(tmp_path, format, text)
    with pytest.raises(SkyspeckError, match=message):
        load_dataset(tmp_path)


def test_visdrone_oddities_are_read_and_counted(tmp_path):
    rows = [
        "20,10,40,20,1,4,0,0,",
        "5,5,9,0,1,4,0,0",
        "190,90,20,20,1,9,0,0",
        "300,5,9,9,1,4,0,0",
        "0,0,50,50,0,0,0,0",
        "1,1,9,9,0,11,0,0",
        '"70";"70";9;9;0;1;0;0',
        "20\t10\t40\t20\t1\t4\t0\t0",
    ]
    on_disk(tmp_path, "visdrone", "\n".join(rows))
    dataset = load_dataset(tmp_path)
    sample = dataset.samples[0]
    assert objects_of(dataset) == [
        OBJECTS[0],
        ("bus", (190, 90, 210, 110)),
        ("pedestrian", (70, 70, 79, 79)),
        OBJECTS[0],
    ]
    assert (sample.ignored.tolist(), sample.unscored) == ([[0, 0, 50, 50]], 1)
    assert sample.difficult.tolist() == [False, False, True, False]
    assert kinds(dataset) == [
        ("box without area", 2),
        ("box outside the image", 4),
        ("box past the edge", 3),
        ("repeated box", 8),
    ]


def test_yolo_polygons_scores_and_images_without_a_file(tmp_path):
    on_disk(tmp_path, "yolo", "0 0.1 0.1 0.3 0.2 0.2 0.3\n1.0 0.7 0.7 0.4 0.4 0.93\n")
    photo(tmp_path / "images/b.jpg")
    dataset = load_dataset(tmp_path)
    assert (objects_of(dataset), objects_of(dataset, 1), dataset.problems) == (OBJECTS, [], ())


@pytest.mark.parametrize(
    ("name", "text", "classes"),
    [
        ("data.yaml", "names: [no, '007']\ndownload: touch ran", ("no", "007")),
        ("boats.yml", "names:\n  1: 船\n  0: café\n", ("café", "船")),
        ("obj.names", "\ufeffsmall\xa0car\0\r\n\r\n#2\r\n", ("small car", "#2")),
        ("notes.md", "", ("0", "1")),
    ],
)
def test_yolo_class_names(tmp_path, name, text, classes):
    on_disk(tmp_path, "yolo")
    (tmp_path / "classes.txt").unlink()
    put(tmp_path / name, text)
    assert tuple(name for name, _ in objects_of(load_dataset(tmp_path))) == classes


def test_yolo_keypoints_are_not_taken_for_a_polygon(tmp_path):
    on_disk(tmp_path, "yolo", "0 0.2 0.2 0.2 0.2 0.15 0.15 2 0.9 0.9 1")
    put(tmp_path / "data.yaml", "names: [car]\nkpt_shape: [2, 3]")
    assert objects_of(load_dataset(tmp_path)) == OBJECTS[:1]


def test_coco_as_hit_uav_and_roboflow_spell_it(tmp_path):
    index = {
        "images": [{"id": "x7", "filename": "C:\\survey\\images\\A.JPG"}],
        "categories": [
            {"id": 0, "name": "project", "supercategory": "none"},
            {"id": 1, "name": "car", "supercategory": "project"},
            {"id": 2, "name": "bus", "supercategory": "project"},
            {"id": 3, "name": "DontCare"},
        ],
        "annotation": [
            {"image_id": "x7", "category_id": "1", "segmentation": [[20, 10, 60, 20, 30, 30]]},
            {"image_id": "x7", "category_id": 3, "bbox": [0, 0, 9, 9]},
            {"image_id": "x7", "category_id": 2, "bbox": [9, 9, 9, 9], "iscrowd": 1},
            {"image_id": "gone", "category_id": 1, "bbox": [0, 0, 9, 9]},
        ],
    }
    on_disk(tmp_path, "coco", json.dumps(index))
    dataset = load_dataset(tmp_path)
    assert (dataset.classes, objects_of(dataset)) == (("car", "bus"), OBJECTS[:1])
    assert dataset.samples[0].ignored_class_ids.tolist() == [EVERY_CLASS, 1]
    assert kinds(dataset) == [("label without an image", None)]


@pytest.mark.parametrize("mark", [1, 1.0, True, "1", "true"])
def test_coco_crowds_and_numbers_however_they_are_spelt(tmp_path, mark):
    rows = [
        {"image_id": "0", "category_id": 5.0, "bbox": ["20", 10, 40.0, 20], "iscrowd": None},
        {
            "image_id": 0.0,
            "category_id": 5,
            "bbox": [0, 0, 9, 9],
            "iscrowd": mark,
            "segmentation": {"size": []},
        },
    ]
    on_disk(tmp_path, "coco", coco_json(annotations=rows))
    assert (
        objects_of(dataset := load_dataset(tmp_path)) == OBJECTS[:1] and len(dataset.samples[0].ignored) == 1
    )


def test_a_coco_split_is_never_dropped_in_silence(tmp_path):
    on_disk(tmp_path, "coco").rename(tmp_path / "annotations/train.json")
    photo(tmp_path / "images/b.jpg")
    index = json.dumps({"info": "x" * 9000} | json.loads(coco_json(["b.jpg"])))
    put(tmp_path / "annotations/val.json", index)
    assert [sample.image.name for sample in load_dataset(tmp_path, "val").samples] == ["b.jpg"]
    put(tmp_path / "annotations/val.json", index.encode("utf-16"))
    with pytest.raises(SkyspeckError, match=r"val.json:1: .*UTF-8"):
        load_dataset(tmp_path, "val")


def test_a_yaml_whose_paths_lead_nowhere_is_named(tmp_path, caplog):
    on_disk(tmp_path, "yolo")
    put(tmp_path / "data.yaml", "train: imgs\nnames: [car, bus]")
    assert objects_of(load_dataset(tmp_path)) == OBJECTS and "'imgs', which was not found" in caplog.text


def test_voc_flags_decimals_spellings_and_a_zero_size(tmp_path):
    objects = [("Small-Car", (20.5, 10, 60, 30)), ("small car", (1, 1, 9, 9)), ("DontCare", (0, 0, 5, 5))]
    on_disk(tmp_path, "voc", voc_xml(objects, (0, 0)).replace(">0</difficult>", ">1</difficult>", 1))
    dataset = load_dataset(tmp_path)
    assert objects_of(dataset) == [("Small-Car", (20.5, 10, 60, 30)), ("Small-Car", (1, 1, 9, 9))]
    assert (dataset.samples[0].difficult.tolist(), len(dataset.samples[0].ignored)) == ([True, False], 1)


def test_a_wrong_size_is_harmless_unless_the_boxes_bear_it_out(tmp_path):
    on_disk(tmp_path, "voc", voc_xml(size=(800, 400)))
    assert (
        kinds(dataset := load_dataset(tmp_path)) == [("wrong size", None)] and objects_of(dataset) == OBJECTS
    )
    on_disk(tmp_path, "voc", voc_xml([("car", (500, 200, 600, 300))], size=(800, 400)))
    with pytest.raises(SkyspeckError, match="resized"):
        load_dataset(tmp_path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_labels_land_on_the_upright_image(tmp_path, orientation):
    stored, exif = Image.new("L", (200, 100)), Image.Exif()
    stored.paste(255, OBJECTS[0][1])
    exif[ExifTags.Base.Orientation] = orientation
    stored.save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as opened:
        upright = ImageOps.exif_transpose(opened)
    wanted = [("car", upright.getbbox())]
    put(tmp_path / "a.xml", voc_xml(wanted, upright.size))
    assert objects_of(load_dataset(tmp_path)) == wanted
    if orientation > 4:  # only then does the stated size show that a tool ignored the tag
        put(tmp_path / "a.xml", voc_xml(OBJECTS[:1], stored.size))
        assert objects_of(load_dataset(tmp_path)) == wanted


SPLICES = st.binary(max_size=6) | st.sampled_from(
    [
        b"-",
        b"1e999",
        b"nan",
        b",",
        b"\n",
        b"null",
        b"[]",
        b"{}",
        b'""',
        b"true",
        b"<a>",
        b"&",
        b"9" * 400,
        b"*a",
    ]
)


@pytest.mark.parametrize("format", [*FILES, "data.yaml"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), SPLICES), min_size=1, max_size=3))
def test_damage_gives_sound_boxes_or_a_one_line_error(tmp_path, format, edits):
    file = on_disk(tmp_path, format if format in FILES else "yolo")
    if format not in FILES:
        file = put(
            tmp_path / format, "path: .\ntrain: images\nval: [../images]\nnames:\n  0: car\n  1: bus\n"
        )
    content = file.read_bytes()
    for where, length, splice in edits:
        start = int(where * len(content))
        content = content[:start] + splice + content[start + length :]
    file.write_bytes(content)
    try:
        boxes = load_dataset(tmp_path).samples[0].boxes
    except SkyspeckError as error:
        assert "\n" not in str(error)
    else:
        assert (boxes[:, 2:] > boxes[:, :2]).all() and (abs(boxes) < 1e12).all()


@pytest.mark.parametrize(
    ("folder", "format", "images", "objects"),
    [
        ("visdrone/VisDrone2019-DET-val", "visdrone", 548, 38_759),
        ("visdrone", "visdrone", 495, 39_651),
        ("dota", "dota", 2, 194),
        ("hrsc2016", "hrsc2016", 1, 1),
        ("voc-maritime", "voc", 6, 25),
        ("geotiff", "voc", 1, 61),
    ],
)
def test_real_samples(real_data, folder, format, images, objects):
    dataset = load_dataset(real_data / folder)
    assert (dataset.format, len(dataset.samples), sum(dataset.class_counts().values())) == (
        format,
        images,
        objects,
    )


def test_what_pandas_writes_for_a_missing_value_is_passed_over(tmp_path):
    index = json.loads(coco_json())
    index["annotations"][0] |= {"area": float("nan"), "iscrowd": float("nan"), "depth": float("-inf")}
    index["categories"].append({"id": 99, "name": 'a ", NaN, b'})
    on_disk(tmp_path, "coco", json.dumps(index))
    dataset = load_dataset(tmp_path)
    assert objects_of(dataset) == expected("coco") and 'a ", NaN, b' in dataset.classes
