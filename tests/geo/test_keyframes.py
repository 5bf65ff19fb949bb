from collections import defaultdict

import numpy as np
import pytest
from support.flights import lonlat

from skyspeck.geo.keyframes import keyframes
from skyspeck.geo.overrides import Overrides
from skyspeck.media.telemetry import Telemetry
from skyspeck.media.video import VideoFrame

VIEW = Overrides(height=20, pitch=-90, yaw=0, fov=90)  # 40 m a side


def chosen(norths):
    """The frames taken of a video with one a second, each this far north, or without a fix for None."""
    cues = [
        "GPS({:.8f},{:.8f},9)".format(*lonlat([0, north])) if north is not None else "" for north in norths
    ]
    frames = (VideoFrame(i, float(i), np.zeros((8, 8, 3), np.uint8)) for i in range(len(cues)))
    skipped = defaultdict(float)
    return [frame.index for frame, _ in keyframes(frames, Telemetry(enumerate(cues)), VIEW, skipped)], skipped


@pytest.mark.parametrize(
    ("norths", "frames"),
    [([0, 0.5, -0.5, 0], [0]), ([0, 4, 8, 12, 16, 20, 24, 28], [0, 3, 6, 7]), ([0, 4, 8, 4, 0], [0, 2, 4])],
    ids=["hovering", "a line", "turning back"],
)
def test_a_frame_each_time_the_view_has_moved_on(norths, frames):
    assert chosen(norths) == (frames, {})


def test_time_without_a_fix_is_accounted_for():
    assert chosen([0, None, None, 30]) == ([0, 3], {"the metadata holds no GPS position": 2})
