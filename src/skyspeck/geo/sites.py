"""A survey's views, sorted into sites and turned into the objects on the ground at each."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skyspeck.core.card import Card
from skyspeck.core.detections import Detections
from skyspeck.core.progress import Progress, silent
from skyspeck.geo.alignment import Alignment, align, linked
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import Features
from skyspeck.geo.levels import at_their_own_level
from skyspeck.geo.merging import Objects, merge
from skyspeck.geo.positions import why_not_placed
from skyspeck.geo.sightings import Sightings, is_cut
from skyspeck.media.georeference import Georeference
from skyspeck.media.plane import EQUATORIAL_RADIUS, Plane

SITE_GAP = 10_000.0  # metres; views further apart than this, with none between, get planes of their own
DENIED_SHARE = 1 / 3
SURE_SCORE = 0.5  # such a sighting stands alone: it may be of someone walking, or in a gap between trees
AS_SHARP = 1.5  # a view could have shown an object if its pixels there are at most this much coarser


@dataclass(frozen=True, eq=False)
class View:
    """A photo, a video frame or a raster, with what was found in it."""

    source: str
    frame: int
    found: Detections
    geometry: Camera | Georeference
    features: Features | None  # a raster needs none
    thumbnail: bytes  # JPEG
    crops: list[bytes]  # a JPEG for each box

    @property
    def plane(self) -> Plane:
        if isinstance(self.geometry, Camera):
            return self.geometry.plane
        return Plane(*self.geometry.lonlat(np.divide(self.geometry.size, 2))[0].tolist())


@dataclass(frozen=True, eq=False)
class Site:
    plane: Plane
    views: list[View]  # those with cameras first, in the order of the alignment's
    alignment: Alignment
    objects: Objects
    chances: np.ndarray  # for each object, how many views could have shown it
    unplaced: Counter[str]  # boxes without a position, by the reason

    @property
    def confirmed(self) -> np.ndarray:
        """All but weak objects that most of their views deny: the more views, the more false alarms."""
        denied = self.objects.sightings <= DENIED_SHARE * self.chances
        return ~denied | (self.objects.best.scores >= SURE_SCORE)


def map_sites(views: list[View], card: Card, progress: Progress = silent) -> list[Site]:
    lon, lat = np.radians([(plane.lon, plane.lat) for plane in (view.plane for view in views)]).T
    on_globe = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    cells, cell_of = np.unique(np.round(on_globe * EQUATORIAL_RADIUS, -3), axis=0, return_inverse=True)
    sites = linked(len(cells), KDTree(cells).query_pairs(SITE_GAP, output_type="ndarray"))[cell_of.ravel()]
    return [
        _map_site([views[row] for row in np.flatnonzero(sites == site)], card, progress)
        for site in dict.fromkeys(sites.tolist())
    ]


def _map_site(views: list[View], card: Card, progress: Progress) -> Site:
    plane = views[len(views) // 2].plane
    views = sorted(views, key=lambda view: not isinstance(view.geometry, Camera))
    cameras = [view.geometry.in_plane(plane) for view in views if isinstance(view.geometry, Camera)]
    feet = [
        camera.feet(view.found.boxes[~is_cut(view.found.boxes, camera.size)])
        for camera, view in zip(cameras, views, strict=False)
    ]
    alignment = align(cameras, [view.features for view in views if view.features], feet, progress)

    parts, unplaced = [], Counter[str]()
    for index, view in enumerate(views):
        if isinstance(view.geometry, Georeference):
            parts.append(Sightings.on_map(view.geometry, plane, index, view.found))
            continue
        parts.append(Sightings.through_camera(alignment, index, view.found))
        if len(lost := np.delete(view.found.boxes, parts[-1].row, axis=0)):
            camera = alignment.cameras[index]
            unplaced[why_not_placed(camera, camera.feet(lost))] += len(lost)
    positions = np.array([camera.position for camera in alignment.cameras])
    objects = merge(at_their_own_level(Sightings.join(parts), positions), card)
    return Site(plane, views, alignment, objects, _chances(objects, alignment.cameras), unplaced)


def _chances(objects: Objects, cameras: list[Camera]) -> np.ndarray:
    best = objects.best
    needed = np.zeros(len(best))  # metres a pixel; nothing is expected of a camera for an object on a raster
    for view in np.unique(best.view[best.view < len(cameras)]):
        own = best.view == view
        needed[own] = AS_SHARP * cameras[view].resolution(best.places[own])
    chances, tree = np.zeros(len(best), int), KDTree(best.places[:, :2])
    for camera in cameras:
        if len(camera.footprint):
            middle = camera.footprint[:, :2].mean(0)
            radius = np.linalg.norm(camera.footprint[:, :2] - middle, axis=1).max()
            near = np.array(tree.query_ball_point(middle, radius), int)
            places = best.places[near]
            chances[near] += camera.sees(places) & (camera.resolution(places) <= needed[near])
    return np.maximum(chances, objects.sightings)
