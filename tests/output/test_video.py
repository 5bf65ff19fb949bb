import av
import numpy as np
import pytest
from support.blobs import scene

from skyspeck.core.detections import Detections
from skyspeck.media.video import open_video
from skyspeck.output.trails import TrailPainter
from skyspeck.output.video import video_writer
from skyspeck.tracking.camera import shift_by


def test_times_and_colours_survive_at_an_odd_size(tmp_path):
    times, picture = [0, 1001 / 30000, 0.1, 3.5], scene(97, 65, [(0, 0, 32, 65), (32, 0, 64, 65)], [0, 1])
    with video_writer(tmp_path / "out.mp4", 29.97) as write:
        for time in times:
            write(picture, time)
    frames = list(open_video(tmp_path / "out.mp4"))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert np.abs(frames[-1].pixels[30, 16::32] - picture[30, 16::32].astype(int)).max() <= 4
    with av.open(str(tmp_path / "out.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 98, 66)


def test_a_failure_or_no_frame_leaves_no_file(tmp_path):
    with video_writer(tmp_path / "empty.mp4", 30):
        pass
    with pytest.raises(ZeroDivisionError), video_writer(tmp_path / "failed.mp4", 30) as write:
        write(scene(64, 48), 0)
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


def test_only_what_moves_over_the_ground_leaves_a_trail():
    paint, blank = TrailPainter(), scene(320, 240)
    for index in range(20):  # the camera keeps pace with the lower one
        boxes = np.array([[200 - 5 * index, 60, 210 - 5 * index, 70], [200, 160, 210, 170]], float)
        found = Detections(boxes, np.ones(2), np.zeros(2, int), ("car",))
        picture = paint(blank, index / 30, found, np.array([1, 2]), shift_by((-5, 0)), {"car": 2})
    drawn = (picture != blank).any(axis=2)
    assert drawn[165, 115:195].all() and not drawn[55:75, 130:].any()
