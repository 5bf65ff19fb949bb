"""Passing over the start of a file without decoding it. Unlike a seek, this keeps the count of frames."""

import itertools
from collections.abc import Iterator

import av


def has_timed_packets(stream: av.VideoStream) -> bool:
    """Whether every packet holds one frame, and the time to show it at."""
    return stream.container.format.name.startswith(("mov", "matroska"))


def skip_ahead(
    packets: Iterator[av.Packet], stream: av.VideoStream, seconds: float
) -> tuple[list[float], Iterator[av.Packet]]:
    """The times of all that is shown before the last key frame within `seconds`, and the packets from it."""
    if not seconds or not has_timed_packets(stream):
        return [], packets
    tick, first = stream.time_base, stream.start_time or 0
    shown: list[int] = []
    held: list[av.Packet] = []
    key = first
    for packet in packets:
        if packet.pts is None:
            held.append(packet)
            break
        beyond = (packet.pts - first) * tick > seconds
        if packet.is_keyframe and not beyond:
            held, key = [], packet.pts
        held.append(packet)
        if not packet.is_discard:  # a trimmed file keeps frames that it never shows
            shown.append(packet.pts)
        if beyond:  # by now, any frames that are stored after the key frame but shown before it have come
            break
    return [float(pts * tick) for pts in sorted(shown) if pts < key], itertools.chain(held, packets)
