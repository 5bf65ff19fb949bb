"""The one detection path: frame, scale, windows, network, suppression, seams."""

import functools
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from skyspeck.core.boxes import area
from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.progress import Progress, silent
from skyspeck.core.suppression import least_voter, one_class_each, suppress
from skyspeck.datasets.dataset import chosen_classes
from skyspeck.detection.choices import chosen_conf, chosen_scale
from skyspeck.detection.network import SharedNetwork
from skyspeck.detection.parallel import in_threads
from skyspeck.detection.scale import search
from skyspeck.detection.seams import own_rows, stitch
from skyspeck.detection.steady import SteadyDetector
from skyspeck.detection.windows import Tile, plan_tiles, sight_of
from skyspeck.media.frame import Frame, ImageLike, is_raster, open_frame
from skyspeck.media.georeference import Georeference
from skyspeck.media.resizing import Size, Window, scaled_size
from skyspeck.media.sources import find_sources
from skyspeck.runtime.cores import usable_cores
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import Runner, fixed_size

MOST_THREADS = 8


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one source of a stream."""

    source: Any
    found: Detections  # empty where the source failed
    error: str | None = None  # one line, which names the file
    width: int = 0
    height: int = 0
    scale: float = 1.0  # at which most objects were found
    georeference: Georeference | None = None


class Detector:
    """Finds objects in images of any size. Threads may share one.

    `conf` is the lowest score to keep; by default the model's own threshold, from which up there is one box
    for one object. Below it, an object's second-best classes are further rows, unless `runners_up` is off.
    `scale` resizes the source before detection; "thorough" looks at more scales than "auto", and finds more.
    `classes` keeps only those, as a list of names or "A,B".
    """

    def __init__(
        self,
        model: str | Path | Runner = "aerial",
        *,
        conf: float | None = None,
        scale: float | str = "auto",
        device: str = "auto",
        classes: str | Iterable[str] | None = None,
        runners_up: bool = True,
    ) -> None:
        self.scale = chosen_scale(scale)  # None where a search chooses
        self.thorough = scale == "thorough"
        self.runner = open_model(model, device) if isinstance(model, str | Path) else model
        self.card = self.runner.card
        self.conf = chosen_conf(conf, self.card.threshold)
        self.class_ids = chosen_classes(classes, self.card.classes)
        self.runners_up = runners_up
        self._network = SharedNetwork(self.runner, min(self.conf, least_voter(self.card)))
        # While one thread has the network, the others decode and suppress. Each holds a decoded photo.
        self._threads = min(max(2, usable_cores() // 2), MOST_THREADS)

    def __call__(self, image: ImageLike, ground_resolution: float | None = None) -> Detections:
        """The objects in a file, a PIL image or an RGB uint8 array, by falling score.

        `ground_resolution`, in metres a pixel, guides the choice of scale as a file's own metadata would.
        """
        with open_frame(image) as frame:
            frame.ground_resolution = ground_resolution or frame.ground_resolution
            return self.in_frame(frame, self.scale)[0]

    def stream(
        self, sources: Iterable[ImageLike] | str | Path, progress: Progress = silent
    ) -> Generator[Outcome]:
        """An outcome for each source, in order; the next is decoded while the network works on this one.

        One path stands for the images under it. A source that cannot be read ends nothing. `progress` hears
        of the windows of each raster.
        """
        if isinstance(sources, str | Path):
            sources = [source.path for source in find_sources(sources)]
        # A raster can take minutes, so it is led from this thread, where Ctrl-C and progress bars work.
        with closing(self._over_photos(sources)) as outcomes:
            for source, outcome in outcomes:
                yield outcome or self.outcome(source, progress)

    def steady(self) -> SteadyDetector:
        """A detector for a video's frames. It holds its scale and looks once at each, unless thorough."""
        return SteadyDetector(self.in_frame, self.scale, self.thorough)

    def outcome(self, source: ImageLike, progress: Progress = silent) -> Outcome:
        """One source's objects, size and scale; or why it could not be read."""
        try:
            with open_frame(source) as frame:
                found, scale = self.in_frame(frame, self.scale, progress)
                return Outcome(source, found, None, frame.width, frame.height, scale, frame.georeference)
        except SkyspeckError as error:
            return Outcome(source, Detections.empty(self.card.classes), str(error))

    def photo_outcome(self, source: ImageLike) -> tuple[ImageLike, Outcome | None]:
        """The source, and its outcome unless it is a raster."""
        return source, None if is_raster(source) else self.outcome(source)

    def in_frame(
        self, frame: Frame, scale: float | None, progress: Progress = silent
    ) -> tuple[Detections, float]:
        """The objects in an open frame, and the scale that found most of them. A `scale` of None is auto."""
        if scale is None:

            def find(tried: float, mirrored: bool, part: Window | None) -> Detections:
                return self._look(frame, frame.square_size(tried), progress, mirrored, part)

            found, scale = search(find, frame, self.card, self.thorough)
        else:
            found = self._look(frame, scaled_size((frame.width, frame.height), scale), progress)
        found = one_class_each(found, self.card, self.runners_up)
        wanted = found.scores >= self.conf
        if len(self.class_ids) < len(self.card.classes):
            wanted &= np.isin(found.class_ids, self.class_ids)
        return found[wanted], scale

    def in_tile(self, frame: Frame, size: Size, tile: Tile) -> Detections:
        """The tile's own objects, in pixels of the frame at `size`."""
        patch = frame.patch(size, tile.window)
        if patch is None:
            return Detections.empty(self.card.classes)
        found = suppress(self._network.candidates(patch.pixels, tile.canvas, tile.mirrored), self.card)
        if patch.valid is not None:
            found = found[_data_share(patch.valid, found.boxes) >= 0.5]
        if tile.window == (0, 0, *size):
            return found
        return own_rows(replace(found, boxes=found.boxes + np.array(tile.window[:2] * 2, np.float32)), tile)

    def _look(
        self, frame: Frame, size: Size, progress: Progress, mirrored: bool = False, part: Window | None = None
    ) -> Detections:
        """The best box of each class for each object seen at `size`, in pixels of the frame itself."""
        tallest = frame.rows_at_once and frame.rows_at_once * size[1] // frame.height
        left, top, right, bottom = part or (0, 0, *size)
        tiles = plan_tiles(
            (right - left, bottom - top), sight_of(self.card.view), fixed_size(self.runner), tallest
        )
        tiles = [tile.moved(left, top)._replace(mirrored=mirrored) for tile in tiles]
        if len(tiles) == 1:
            found = self.in_tile(frame, size, tiles[0])
        else:
            results = []
            with closing(self._over_tiles(frame, size, tiles)) as arriving:
                for result in arriving:
                    results.append(result)
                    progress("windows", len(results), len(tiles))
            found = stitch(tiles, results, least_voter(self.card))
        whole = np.array([frame.width, frame.height] * 2, np.float32)
        return replace(found, boxes=(found.boxes * (whole / np.array(size * 2, np.float32))).clip(0, whole))

    def _over_photos(self, sources: Iterable[ImageLike]) -> Generator[tuple[ImageLike, Outcome | None]]:
        return in_threads(self.photo_outcome, sources, self._threads)

    def _over_tiles(self, frame: Frame, size: Size, tiles: list[Tile]) -> Generator[Detections]:
        return in_threads(functools.partial(self.in_tile, frame, size), tiles, self._threads)


def _data_share(valid: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The share of each box that is not nodata."""
    covered = (
        np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).astype(int).clip(0, valid.shape[::-1] * 2)
    )
    left, top, right, bottom = covered.T
    sums = cv2.integral(valid)
    return (sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]) / area(
        covered
    ).clip(min=1)
