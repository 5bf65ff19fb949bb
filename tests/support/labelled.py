"""Small labelled data sets, on disk in each format or in memory."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from skyspeck.core.detections import Detections
from skyspeck.datasets.dataset import Dataset, Sample

SIZE = (200, 100)
OBJECTS = [("car", (20, 10, 60, 30)), ("bus", (100, 50, 180, 90))]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def photo(path, size=SIZE, **options):
    """Noise that differs from path to path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list("/".join(path.parts[-3:]).encode()))
    Image.fromarray(rng.integers(256, size=(4, 4, 3), dtype=np.uint8)).resize(size).save(path, **options)
    return path


def voc_xml(objects=OBJECTS, size=SIZE):
    rows = "".join(
        f"<object><name>{name}</name><difficult>0</difficult><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
        f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
        for name, (x1, y1, x2, y2) in objects
    )
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f'<?xml version="1.0"?>\n<annotation><filename>stale.jpg</filename>{stated}\n{rows}</annotation>\n'


def coco_json(names=("a.jpg",), **changes):
    index = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "categories": [{"id": 90, "name": "bus"}, {"id": 5, "name": "car"}],
        "annotations": [
            {"image_id": number, "category_id": category, "bbox": bbox}
            for number in range(len(names))
            for category, bbox in ((5, [20, 10, 40, 20]), (90, [100, 50, 80, 40]))
        ],
    }
    return json.dumps(index | changes, indent=1)


YOLO = "0 0.2 0.2 0.2 0.2\n1 0.7 0.7 0.4 0.4\n"
HRSC = "".join(
    f"<HRSC_Object><difficult>0</difficult><box_xmin>{x1}</box_xmin><box_ymin>{y1}</box_ymin>"
    f"<box_xmax>{x2}</box_xmax><box_ymax>{y2}</box_ymax></HRSC_Object>\n"
    for _, (x1, y1, x2, y2) in OBJECTS
)

# `OBJECTS` in each format: the image, the label file and its text.
FILES = {
    "visdrone": ("images/a.jpg", "annotations/a.txt", "20,10,40,20,1,4,0,0\n100,50,80,40,1,9,0,0\n"),
    "yolo": ("images/a.jpg", "labels/a.txt", YOLO),
    "coco": ("images/a.jpg", "annotations/instances.json", coco_json()),
    "voc": ("JPEGImages/a.jpg", "Annotations/a.xml", voc_xml()),
    "rsod": (
        "x/JPEGImages/a.jpg",
        "x/Annotation/labels/a.txt",
        "a.jpg\tcar\t20\t10\t60\t30\na.jpg\tbus\t100\t50\t180\t90\n",
    ),
    "dota": (
        "images/a.png",
        "labelTxt/a.txt",
        "imagesource:GoogleEarth\ngsd:null\n40 10 60 20 40 30 20 20 car 0\n100 50 180 50 180 90 100 90 bus\n",
    ),
    "hrsc2016": (
        "AllImages/a.bmp",
        "Annotations/a.xml",
        f"<HRSC_Image><HRSC_Objects>\n{HRSC}</HRSC_Objects></HRSC_Image>",
    ),
}


def on_disk(root, format, text=None, rename=str):
    """One image with `OBJECTS`, or with the labels `text`. Gives the label file."""
    image, labels, usual = FILES[format]
    photo(root / rename(image))
    if format == "yolo":
        put(root / rename("classes.txt"), "car\nbus\n")
    return put(root / rename(labels), usual if text is None else text)


def objects_of(dataset, index=0):
    sample = dataset.samples[index]
    boxes = map(tuple, sample.boxes.round(4).tolist())
    return [(dataset.classes[class_id], box) for class_id, box in zip(sample.class_ids, boxes, strict=True)]


def sample_of(
    boxes, class_ids=None, difficult=None, ignored=(), name="a.jpg", size=(2000, 2000), crowd_ids=None
):
    boxes = np.array(boxes, float).reshape(-1, 4)
    class_ids = np.zeros(len(boxes), int) if class_ids is None else np.array(class_ids, int)
    difficult = np.zeros(len(boxes), bool) if difficult is None else np.array(difficult, bool)
    crowd_ids = None if crowd_ids is None else np.array(crowd_ids)
    return Sample(
        Path(name), *size, boxes, class_ids, difficult, np.array(ignored, float).reshape(-1, 4), crowd_ids
    )


def dataset_of(*samples, classes=("car", "bus")):
    return Dataset("coco", classes, samples)


def found(boxes, scores=None, class_ids=None, classes=("car", "bus")):
    """Scores fall from row to row unless they are given."""
    boxes = np.array(boxes, float).reshape(-1, 4)
    scores = np.linspace(0.9, 0.5, len(boxes)) if scores is None else np.array(scores, float)
    class_ids = np.zeros(len(boxes), int) if class_ids is None else np.array(class_ids, int)
    return Detections(boxes, scores, class_ids, classes)
