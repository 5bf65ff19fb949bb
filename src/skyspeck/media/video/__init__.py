"""Video files, frame folders, cameras and streams. Importing this does not import PyAV."""

from skyspeck.media.video.address import VIDEO_SUFFIXES, is_video
from skyspeck.media.video.frames import DamagedVideo, Excerpt, Video, VideoFrame
from skyspeck.media.video.opening import open_video

__all__ = ["VIDEO_SUFFIXES", "DamagedVideo", "Excerpt", "Video", "VideoFrame", "is_video", "open_video"]
