"""A scale that holds still over the frames of a video, so that boxes do not jump as it changes."""

import math
from collections.abc import Callable

from skyspeck.core.detections import Detections
from skyspeck.media.frame import Frame, ImageLike, open_frame

FRAMES_BETWEEN_SEARCHES = 60
FRAMES_TO_CONFIRM = 10
SAME_SCALE = 1.3  # scales nearer than this factor are not worth a change


class SteadyDetector:
    """Call it on each frame in turn. The scale changes when two searches in a row ask for the same change."""

    def __init__(
        self,
        in_frame: Callable[[Frame, float | None], tuple[Detections, float]],
        scale: float | None,
        always_search: bool = False,
    ) -> None:
        self.scale = scale or 1.0
        self._in_frame, self._is_auto = in_frame, scale is None
        self._always_search = always_search
        self._size = (0, 0)
        self._proposed = 0  # -1 for coarser, 1 for finer
        self._frames_left = 0

    def __call__(self, image: ImageLike, ground_resolution: float | None = None) -> Detections:
        with open_frame(image) as frame:
            frame.ground_resolution = ground_resolution or frame.ground_resolution
            if self._always_search:
                found, self.scale = self._in_frame(frame, None)
                return found
            self._frames_left -= 1
            is_new = (frame.width, frame.height) != self._size
            if not self._is_auto or (self._frames_left > 0 and not is_new):
                return self._in_frame(frame, self.scale)[0]

            found, best = self._in_frame(frame, None)
            steps = math.log(best / self.scale, SAME_SCALE)
            direction = (steps > 1) - (steps < -1)
            if is_new or (direction and direction == self._proposed):
                self.scale, self._size, direction = best, (frame.width, frame.height), 0
            self._proposed = direction
            self._frames_left = FRAMES_TO_CONFIRM if direction else FRAMES_BETWEEN_SEARCHES
            return found if best == self.scale else self._in_frame(frame, self.scale)[0]
