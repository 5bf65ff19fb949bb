"""The first half of a survey: reading each photo, raster and video once, into views."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.detection.detector import Detector
from skyspeck.detection.parallel import in_threads
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import find_features, thumbnail_scale
from skyspeck.geo.keyframes import LOOK_EVERY, keyframes, require_some_position
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.sites import View
from skyspeck.media.frame import Frame, is_raster, open_frame
from skyspeck.media.georeference import Georeference
from skyspeck.media.photo_pose import read_pose
from skyspeck.media.pose import NoPosition
from skyspeck.media.telemetry import video_telemetry
from skyspeck.media.video import DamagedVideo, Excerpt, VideoFrame, is_video, open_video
from skyspeck.output.report.crops import as_jpeg, crops_of
from skyspeck.runtime.cores import usable_cores

RASTER_THUMBNAIL = 2000  # pixels along the long side
NO_TELEMETRY = "it has no .SRT file of the same name beside it, and no subtitle track (give --srt)"


class ViewReader:
    """A source that fails ends nothing: it is recorded in `failures`, with a line that names it."""

    def __init__(
        self, detector: Detector, srt: Path | None, overrides: Overrides, progress: Progress
    ) -> None:
        self.detector, self.srt, self.overrides, self.progress = detector, srt, overrides, progress
        self.failures: list[str] = []
        self.notes: list[str] = []
        self._threads = max(2, min(usable_cores(), 8))

    def read(self, paths: list[Path]) -> list[View]:
        views: list[View] = []
        without_position = defaultdict(list)
        with closing(in_threads(self._photo, paths, self._threads)) as photos:
            for done, (path, photo) in enumerate(zip(paths, photos, strict=True), 1):
                try:
                    if isinstance(photo, SkyspeckError):
                        raise photo
                    # A raster or a video can take minutes, so it is led from here, where Ctrl-C works.
                    views += (
                        [photo] if photo else self._video(path) if is_video(path) else [self._raster(path)]
                    )
                except NoPosition as reason:
                    without_position[str(reason)].append(path)
                except SkyspeckError as error:
                    self.failures.append(str(error))
                self.progress("detecting", done, len(paths))
        for cause, (first, *others) in without_position.items():
            more = f" and {len(others)} more" if others else ""
            self.failures.append(f"no position for {first}{more}: {cause}")
        return views

    def _photo(self, path: Path) -> View | SkyspeckError | None:
        if is_video(path) or is_raster(path):
            return None
        try:
            with open_frame(path) as frame:
                camera = Camera.from_pose(read_pose(path), (frame.width, frame.height), self.overrides)
                return self._view(path, 0, frame, camera)
        except SkyspeckError as error:
            return error

    def _raster(self, path: Path) -> View:
        with open_frame(path) as frame:
            if not frame.georeference:
                raise NoPosition("the raster is not georeferenced")
            return self._view(path, 0, frame, frame.georeference, self.progress)

    def _video(self, path: Path) -> list[View]:
        video = open_video(path, Excerpt(interval=LOOK_EVERY))
        if not (telemetry := video_telemetry(path, self.srt)):
            raise NoPosition(NO_TELEMETRY)
        require_some_position(telemetry, self.overrides)

        def readable() -> Iterator[VideoFrame]:
            try:
                for done, frame in enumerate(frames, 1):
                    self.progress(path.name, done, video.length)
                    yield frame
            except DamagedVideo as damage:
                self.failures.append(str(damage))

        def look(keyframe: tuple[VideoFrame, Camera]) -> View:
            still, camera = keyframe
            frame = open_frame(still.pixels)
            with suppress(NoPosition):
                frame.ground_resolution = camera.pose.ground_resolution(camera.size)
            return self._view(path, still.index, frame, camera)

        skipped: defaultdict[str, float] = defaultdict(float)
        with closing(iter(video)) as frames:
            chosen = keyframes(readable(), telemetry, self.overrides, skipped)
            views = list(in_threads(look, chosen, self._threads))
        if skipped and not views:
            raise NoPosition(max(skipped, key=skipped.__getitem__))
        self.notes += [
            f"{seconds:.1f} s of {path} are left out: {cause}" for cause, seconds in skipped.items()
        ]
        return views

    def _view(
        self,
        path: Path,
        index: int,
        frame: Frame,
        geometry: Camera | Georeference,
        progress: Progress = silent,
    ) -> View:
        found, _ = self.detector.in_frame(frame, self.detector.scale, progress)
        crops = crops_of(frame, found.boxes)
        if isinstance(geometry, Camera):
            thumbnail = frame.read(thumbnail_scale(geometry.size))
            features = find_features(thumbnail, geometry.size)
        else:
            thumbnail, features = frame.read(min(1, RASTER_THUMBNAIL / max(geometry.size))), None
        return View(str(path), index, found, geometry, features, as_jpeg(thumbnail), crops)
