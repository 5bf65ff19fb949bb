"""The same Detector, with its photos and the windows of its rasters spread over a Ray cluster."""

import functools
import logging
import socket
import uuid
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.detection.detector import Detector, Outcome
from skyspeck.detection.parallel import in_order
from skyspeck.detection.windows import Tile
from skyspeck.media.frame import Frame, ImageLike, open_frame
from skyspeck.media.resizing import Size
from skyspeck.runtime.formats import BUNDLED
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import Runner

CONNECT_SECONDS = 5
TASKS_A_CORE = 3  # started and not yet collected, so that one slow task idles no other core


@dataclass(frozen=True)
class _Recipe:
    """How a worker builds the same Detector."""

    model: str
    device: str
    options: dict[str, Any] = field(compare=False)
    # Workers may outlive a job, and by the next one a file of the same name may hold something else.
    job: uuid.UUID = field(default_factory=uuid.uuid4)


@contextmanager
def cluster_detector(address: str, model: str | Path | Runner, **options: Any) -> Iterator[Detector]:
    """A Detector whose `stream` of files runs on the cluster. Every node must see them at the same paths."""
    if not isinstance(model, str | Path):
        raise SkyspeckError("--cluster needs a bundled model or a model file")
    detector = _ClusterDetector(model, **options)
    if ray.is_initialized():  # the caller's own connection
        yield detector
        return
    try:
        if address != "auto":  # Ray itself would go on trying for minutes
            target = urlsplit(address if "//" in address else f"//{address}")
            if not target.hostname or not target.port:
                raise ValueError("an address is HOST:PORT, or auto")
            socket.create_connection((target.hostname, target.port), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise SkyspeckError(f"no Ray cluster at {address}: {str(error).splitlines()[0]}") from error
    try:
        yield detector
    finally:
        ray.shutdown()


class _ClusterDetector(Detector):
    """A task takes one core. Ray runs it again elsewhere if its worker dies."""

    def __init__(self, model: str | Path, device: str = "auto", **options: Any) -> None:
        super().__init__(model, device=device, **options)
        names = [self.card.classes[class_id] for class_id in self.class_ids]
        path = str(model if model in BUNDLED else Path(model).absolute())
        self._recipe = _Recipe(path, device, options | {"classes": names})

    def _over_photos(self, sources: Iterable[ImageLike]) -> Generator[tuple[ImageLike, Outcome | None]]:
        files: list[Any] = list(sources)
        outcomes = self._spread(_photo_task, ((Path(file).absolute(),) for file in files))
        for file, outcome in zip(files, outcomes, strict=True):
            yield file, outcome and replace(outcome, source=file)

    def _over_tiles(self, frame: Frame, size: Size, tiles: list[Tile]) -> Generator[Detections]:
        if frame.path is None:  # a video's frame is in this machine's memory
            yield from super()._over_tiles(frame, size, tiles)
            return
        for found in self._spread(_tile_task, ((frame.path.absolute(), size, tile) for tile in tiles)):
            if isinstance(found, SkyspeckError):
                raise found
            yield found

    def _spread(self, task: Any, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        depth = TASKS_A_CORE * max(1, int(ray.cluster_resources().get("CPU", 1)))
        try:
            yield from in_order(lambda call: task.remote(self._recipe, *call).future(), calls, depth)
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", None) or error).strip().splitlines()[0]
            # Not a SkyspeckError, which would blame the input in hand and carry on with the next.
            raise ConnectionError(f"the cluster failed: {cause}") from error


@functools.lru_cache(maxsize=1)
def _worker_detector(recipe: _Recipe) -> Detector:
    return Detector(open_model(recipe.model, recipe.device, threads=1), **recipe.options)


@functools.lru_cache(maxsize=1)
def _worker_raster(job: uuid.UUID, path: Path) -> Frame:
    return open_frame(path)


def _photo_outcome(recipe: _Recipe, path: Path) -> Outcome | None:
    return _worker_detector(recipe).photo_outcome(path)[1]


def _tile_rows(recipe: _Recipe, path: Path, size: Size, tile: Tile) -> Detections | SkyspeckError:
    detector = _worker_detector(recipe)
    try:
        return detector.in_tile(_worker_raster(recipe.job, path), size, tile)
    except SkyspeckError as error:
        return error


_photo_task, _tile_task = ray.remote(_photo_outcome), ray.remote(_tile_rows)
