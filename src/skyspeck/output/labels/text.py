"""One image's boxes as the text of a YOLO, VisDrone or VOC file."""

from xml.etree import ElementTree

import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.datasets.dataset import Sample
from skyspeck.datasets.formats.voc import CORNERS


def yolo_rows(boxes: np.ndarray, class_ids: np.ndarray, width: int, height: int) -> list[str]:
    """Without line ends. Boxes are cut at the image's edge, as YOLO tools refuse fractions over 1."""
    fractions = (boxes / np.array([width, height] * 2)).clip(0, 1)
    rows = zip(class_ids.tolist(), np.hstack([centres(fractions), sizes(fractions)]).tolist(), strict=True)
    return [f"{class_id} {x:.8f} {y:.8f} {wide:.8f} {tall:.8f}" for class_id, (x, y, wide, tall) in rows]


def visdrone_text(boxes: np.ndarray, scores: np.ndarray, numbers: np.ndarray) -> str:
    """Rows by falling score, because the toolkit counts only a file's first 500."""
    rows = np.column_stack([boxes[:, :2], sizes(boxes), scores, numbers])[np.argsort(-scores, kind="stable")]
    return "".join(
        f"{left:.2f},{top:.2f},{wide:.2f},{tall:.2f},{score:.6f},{number:.0f},-1,-1\n"
        for left, top, wide, tall, score, number in rows.tolist()
    )


def voc_text(sample: Sample, classes: tuple[str, ...], file_name: str) -> str:
    root = ElementTree.Element("annotation")
    _add(root, filename=file_name)
    _add(ElementTree.SubElement(root, "size"), width=sample.width, height=sample.height, depth=3)
    for box, class_id, difficult in zip(
        sample.boxes.round(2), sample.class_ids, sample.difficult, strict=True
    ):
        element = ElementTree.SubElement(root, "object")
        _add(element, name=classes[class_id], pose="Unspecified", truncated=0, difficult=int(difficult))
        corners = {tag: f"{value:.12g}" for tag, value in zip(CORNERS, box, strict=True)}
        _add(ElementTree.SubElement(element, "bndbox"), **corners)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _add(parent: ElementTree.Element, **children: object) -> None:
    for tag, value in children.items():
        ElementTree.SubElement(parent, tag).text = str(value)
