from pathlib import Path

from skyspeck.media.video import is_video


def test_videos_are_told_from_photos_by_name():
    assert all(
        map(is_video, ["a/DJI_0001.MP4", Path("b.mov"), "rtsp://cam.example", "camera:0", "/dev/video2"])
    )
    assert not any(map(is_video, ["DJI_0001.JPG", "frames", "C:/photos/a.jpg", "0"]))
