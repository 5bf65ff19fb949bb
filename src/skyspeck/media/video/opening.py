"""Opening whichever source a user names."""

from pathlib import Path

from skyspeck.core.errors import require_extra
from skyspeck.core.urls import stream_url
from skyspeck.media.video.address import camera_device
from skyspeck.media.video.folder import FrameFolder
from skyspeck.media.video.frames import USUAL_RATE, WHOLE, Excerpt, Video


def open_video(source: str | Path, excerpt: Excerpt = WHOLE, fps: float = USUAL_RATE) -> Video:
    """A video file, a folder of frames taken at `fps`, a camera (`camera:0`) or a stream's URL."""
    url, camera = stream_url(source), camera_device(source)
    if not (url or camera) and Path(source).is_dir():
        return FrameFolder(Path(source), fps, excerpt)

    require_extra("video", "reading video")
    from skyspeck.media.video.decoding import connect
    from skyspeck.media.video.live import LiveVideo
    from skyspeck.media.video.recording import Recording

    container = connect(source)
    served_file = url and url.startswith("http") and container.duration
    return (LiveVideo if (url or camera) and not served_file else Recording)(source, container, excerpt)
