"""The map's background: a site's own thumbnails, laid on the ground with north up."""

from collections.abc import Callable

import cv2
import numpy as np
import simplejpeg

from skyspeck.geo.camera import Camera
from skyspeck.geo.sites import Site
from skyspeck.media.georeference import Georeference
from skyspeck.media.plane import Plane

MOST_PIXELS = 4_000_000
LONGEST_SIDE = 8000
MESH = 8  # pixels between the points that are projected exactly
NODATA_GREY = 3  # a raster's nodata is read as black, and JPEG leaves it nearly so
FEATHER = 12.0  # how sharply the most central view wins where several show a spot

ToPixels = Callable[[np.ndarray], np.ndarray]  # from east and north [N, 2], to shares of the image's sides


def backdrop(site: Site) -> tuple[np.ndarray, np.ndarray] | None:
    """RGBA pixels, and their west, south, east and north in the site's plane."""
    layers = []
    for index, view in enumerate(site.views):
        if isinstance(view.geometry, Georeference):
            layers.append((view.thumbnail, *_from_map(view.geometry, site.plane)))
        elif len((camera := site.alignment.cameras[index]).footprint) > 3:
            layers.append((view.thumbnail, *_from_camera(camera, site, index)))
    if not layers:
        return None
    everything = np.vstack([outline for _, outline, _ in layers])
    low, high = everything.min(0), everything.max(0)
    finest = min(_resolution(jpeg, outline) for jpeg, outline, _ in layers)
    resolution = max(finest, np.sqrt((high - low).prod() / MOST_PIXELS), (high - low).max() / LONGEST_SIDE)
    cells = np.ceil((high - low) / resolution / MESH).astype(int).clip(1)
    corner, step = np.array([low[0], high[1]]), resolution * MESH * np.array([1, -1])

    colour, weight = (np.zeros((*cells[::-1] * MESH, bands), np.float32) for bands in (3, 1))
    for jpeg, outline, to_pixels in layers:
        spanned = (outline - corner) / step
        first, last = (
            np.floor(spanned.min(0)).astype(int),
            np.ceil(spanned.max(0)).astype(int).clip(max=cells),
        )
        if (last <= first).any():
            continue
        mesh = np.stack(np.meshgrid(*map(np.arange, first - 1, last + 1, strict=True)), -1)
        shares = to_pixels(corner + (mesh.reshape(-1, 2) + 0.5) * step).reshape(mesh.shape)
        shares = cv2.resize(shares.astype(np.float32), None, fx=MESH, fy=MESH)
        shares = np.nan_to_num(shares[MESH:-MESH, MESH:-MESH], nan=-1).clip(-1, 2)
        thumbnail = simplejpeg.decode_jpeg(jpeg)
        at = shares * np.float32(thumbnail.shape[1::-1]) - 0.5
        pixels = cv2.remap(thumbnail, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        inwards = 1 - np.square(2 * shares - 1)
        is_data = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) > NODATA_GREY
        shown = (inwards[..., 0] > 0) & (inwards[..., 1] > 0) & is_data
        central = (np.exp(FEATHER * (inwards[..., 0] + inwards[..., 1]).clip(0)) * shown)[..., None]
        window = np.s_[first[1] * MESH : last[1] * MESH, first[0] * MESH : last[0] * MESH]
        colour[window] += pixels * central
        weight[window] += central
    picture = np.dstack([(colour / weight.clip(1)).astype(np.uint8), np.uint8(255) * (weight > 0)])
    east, south = corner + cells * step
    return picture, np.array([corner[0], south, east, corner[1]])


def _resolution(jpeg: bytes, outline: np.ndarray) -> float:
    height, width = simplejpeg.decode_jpeg_header(jpeg)[:2]
    area = cv2.contourArea(cv2.convexHull((outline - outline[0]).astype(np.float32)))
    return float(np.sqrt(area / (width * height)))


def _from_camera(camera: Camera, site: Site, view: int) -> tuple[np.ndarray, ToPixels]:
    relief = site.alignment.relief_under(view)

    def to_pixels(places: np.ndarray) -> np.ndarray:
        up = camera.terrain.elevations(site.plane, places) if camera.terrain else np.zeros(len(places))
        return (
            camera.project(np.column_stack([places, up + relief.at(places) if relief else up])) / camera.size
        )

    return (relief.onto(camera, camera.footprint) if relief else camera.footprint)[:, :2], to_pixels


def _from_map(place: Georeference, plane: Plane) -> tuple[np.ndarray, ToPixels]:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    outline = plane.metres(place.lonlat(corners * place.size))
    warp = cv2.getPerspectiveTransform(outline.astype(np.float32), corners)
    return outline, lambda places: cv2.perspectiveTransform(places[None], warp)[0]
