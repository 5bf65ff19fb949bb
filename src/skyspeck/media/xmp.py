"""The properties in a photo's XMP packet."""

from io import BytesIO

from defusedxml import ElementTree

MAX_BYTES = 1 << 20  # a drone writes a few kilobytes
MAX_DEPTH = 64


def xmp_properties(packet: bytes) -> dict[str, str]:
    """Values by name without its namespace, whether written as attributes or as elements.

    A damaged packet gives those before the damage, and one past the limits gives none.
    """
    properties: dict[str, str] = {}
    if len(packet) > MAX_BYTES:
        return properties
    depth = 0
    xml = BytesIO(packet[packet.find(b"<") :])  # GDAL puts a label before the packet
    try:
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                return {}
            pairs = element.items() if event == "start" else [(element.tag, element.text or "")]
            properties.update((name.rpartition("}")[2], value.strip()) for name, value in pairs)
    except ElementTree.ParseError, ValueError, LookupError:  # bad XML, an entity, an unknown encoding
        pass
    return properties
