"""Boxes put on the ground: what the views of a survey saw, before it is merged into objects."""

from dataclasses import dataclass, fields

import numpy as np

from skyspeck.core.boxes import centres, sizes
from skyspeck.core.detections import Detections
from skyspeck.geo.alignment import Alignment
from skyspeck.media.georeference import Georeference
from skyspeck.media.plane import Plane
from skyspeck.media.resizing import Size

CUT_MARGIN = 0.06  # of a box's side: one that comes this near to the image's edge may go on beyond it

# Two sightings of one object, from views that are aligned, each lie within their `slack` of it.
LEAST_SLACK = 0.4  # metres
SLACK_A_LENGTH = 0.15  # a box's middle moves with the side from which the object is seen
SLACK_A_DISTANCE = 0.003  # what the alignment leaves, in radians


@dataclass(frozen=True, eq=False)
class Sightings:
    """A row for each box. Lengths are metres in the site's plane."""

    view: np.ndarray
    row: np.ndarray  # among the view's boxes
    group: np.ndarray  # of views that are aligned with each other
    places: np.ndarray  # [N, 3]
    lengths: np.ndarray  # of the box's longer side
    slack: np.ndarray
    errors: np.ndarray
    cut: np.ndarray  # by the image's edge
    scores: np.ndarray
    class_ids: np.ndarray

    @classmethod
    def through_camera(cls, alignment: Alignment, view: int, found: Detections) -> Sightings:
        """Boxes that meet no ground are left out."""
        camera = alignment.cameras[view]
        places = alignment.ground(view, camera.feet(found.boxes))
        lengths = sizes(found.boxes).max(1) * camera.resolution(places)
        rays = places - camera.position
        blur = SLACK_A_DISTANCE * np.square(rays).sum(1) / -rays[:, 2]
        errors = camera.errors(places)
        return cls._of(view, alignment.groups[view], found, camera.size, places, lengths, blur, errors)

    @classmethod
    def on_map(cls, place: Georeference, plane: Plane, view: int, found: Detections) -> Sightings:
        """A raster is a group of its own. Its georeference is taken to be right, to a pixel."""
        places = np.pad(plane.metres(place.lonlat(centres(found.boxes))), ((0, 0), (0, 1)))
        lengths = (sizes(found.boxes) * place.pixel_metres).max(1)
        errors = np.full(len(found), place.ground_resolution)
        return cls._of(view, view, found, place.size, places, lengths, errors, errors)

    @classmethod
    def _of(
        cls,
        view: int,
        group: int,
        found: Detections,
        size: Size,
        places: np.ndarray,
        lengths: np.ndarray,
        blur: np.ndarray,
        errors: np.ndarray,
    ) -> Sightings:
        rows = np.arange(len(found))
        slack = np.maximum(LEAST_SLACK, SLACK_A_LENGTH * lengths) + blur
        columns = (places, lengths, slack, errors, is_cut(found.boxes, size), found.scores, found.class_ids)
        return cls(np.full_like(rows, view), rows, np.full_like(rows, group), *columns)[
            np.isfinite(places[:, 0])
        ]

    @classmethod
    def join(cls, parts: list[Sightings]) -> Sightings:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.view)

    def __getitem__(self, rows: np.ndarray) -> Sightings:
        return Sightings(*(getattr(self, field.name)[rows] for field in fields(self)))


def is_cut(boxes: np.ndarray, size: Size) -> np.ndarray:
    margins = 1 + CUT_MARGIN * sizes(boxes)
    return ((boxes[:, :2] < margins) | (boxes[:, 2:] > size - margins)).any(1)
