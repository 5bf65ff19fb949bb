"""Pascal VOC's XML, and its relatives RSOD and HRSC2016. Coordinates are taken as they are written."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from skyspeck.datasets.formats.files import UnreadableFile, read_lines
from skyspeck.datasets.formats.labels import Label, Labels, bounds, flag, numbers, quoted
from skyspeck.datasets.formats.markup import read_xml

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(path: Path) -> Labels:
    root, lines = read_xml(path)
    if root.tag != "annotation":
        raise UnreadableFile(path, lines[root], f"expected <annotation>, not <{root.tag}>")
    # An <object> inside an <object> is a part of it, such as a hand.
    objects = [*root.findall("object"), *root.findall("objects/object")]
    labels = Labels(path, size=_size(root.find("size"), ("width", "height")))
    return labels.parsed(((lines[each], each) for each in objects), _voc_label)


def read_hrsc(path: Path) -> Labels:
    root, lines = read_xml(path)
    if root.tag != "hrsc_image":
        raise UnreadableFile(path, lines[root], f"expected <HRSC_Image>, not <{root.tag}>")
    labels = Labels(path, size=_size(root, ("img_sizewidth", "img_sizeheight")))
    return labels.parsed(((lines[each], each) for each in root.iter("hrsc_object")), _hrsc_label)


def read_rsod(path: Path) -> Labels:
    """RSOD has its labels twice: as VOC, and as rows of `image class xmin ymin xmax ymax`."""
    return (
        read_voc(path)
        if path.suffix.lower() == ".xml"
        else Labels(path).parsed(read_lines(path), _rsod_label)
    )


def _voc_label(element: Element) -> Label:
    name = element.findtext("name", "").strip()
    if not name:
        raise ValueError("the object has no <name>")
    box, polygon = element.find("bndbox"), element.find("polygon")
    if box is not None:
        corners = _values(box, CORNERS)
    elif polygon is not None and (count := sum(point.tag[0] in "xy" for point in polygon) // 2):
        corners = bounds(_values(polygon, [f"{axis}{n}" for n in range(1, count + 1) for axis in "xy"]))
    else:
        raise ValueError("the object has no <bndbox>")
    return Label(corners, name, flag(element.findtext("difficult")))


def _hrsc_label(element: Element) -> Label:
    corners = _values(element, [f"box_{corner}" for corner in CORNERS])
    return Label(corners, "ship", flag(element.findtext("difficult")))


def _rsod_label(line: str) -> Label:
    fields = [field.strip('" ') for field in line.split("\t" if "\t" in line else None) if field.strip()]
    if len(fields) != 6:
        raise ValueError(f"expected image class xmin ymin xmax ymax, not {quoted(line)}")
    return Label(numbers(fields[2:]), fields[1])


def _values(element: Element, tags: Sequence[str]) -> list[float]:
    texts = {child.tag: child.text or "" for child in element}
    if missing := [tag for tag in tags if tag not in texts]:
        raise ValueError(f"the object has no <{missing[0]}>")
    return numbers([texts[tag] for tag in tags])


def _size(element: Element | None, tags: Sequence[str]) -> list[float] | None:
    try:
        return None if element is None else _values(element, tags)
    except ValueError:  # the image itself knows its size
        return None
