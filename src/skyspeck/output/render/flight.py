"""Flying over the scene: the photos, what the drone believes of each, and the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from skyspeck.core.boxes import area
from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.geo.camera import Camera
from skyspeck.media.lens import Lens
from skyspeck.media.plane import Plane, wrapped
from skyspeck.media.pose import Pose
from skyspeck.output.render.props import blend, laid_on
from skyspeck.output.render.scene import Scene, build_scene

SITE = Plane(3.0, 54.0)  # open sea, so that the scene is never taken for a real place
FOCAL_LENGTH = 24  # millimetres, 35 mm equivalent
CLASSES = ("car", "van")
MAX_LINES, MAX_PHOTOS_A_LINE = 8, 12  # the whole scene is held in memory
LEAST_IN_VIEW = 0.3  # the share of an object's box that must be in a photo for it to count there


@dataclass(frozen=True)
class Plan:
    """Lines flown north and south in turn, looking straight down."""

    lines: int = 2
    photos_a_line: int = 3
    overlap: float = 0.75  # along the lines and between them
    gps_error: float = 2.0  # metres: the standard deviation along each axis, drawn anew for each photo
    size: tuple[int, int] = (1440, 810)
    height: float = 60.0
    seed: int = 0

    def __post_init__(self) -> None:
        if (
            not (1 <= self.lines <= MAX_LINES and 1 <= self.photos_a_line <= MAX_PHOTOS_A_LINE)
            or self.seed < 0
        ):
            limits = f"1 to {MAX_LINES} lines of 1 to {MAX_PHOTOS_A_LINE} photos"
            raise SkyspeckError(f"a rendered flight has {limits}, and a seed from 0 up")


@dataclass(frozen=True, eq=False)
class Shot:
    pixels: np.ndarray
    recorded: Pose  # with the errors of a drone's sensors
    camera: Camera  # where it really was
    truth: Detections
    objects: np.ndarray  # for each box, its row in `Flight.objects`


class Flight:
    """Iterating renders the photos one by one. The same plan always gives the same flight."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.lens = plan, Lens.from_equivalent(FOCAL_LENGTH)
        resolution = plan.height / (self.lens.focal * max(plan.size))
        footprint = np.array(plan.size) * resolution
        self._step = footprint * (1 - plan.overlap)
        covered = footprint + self._step * [plan.lines - 1, plan.photos_a_line - 1]
        # Vehicles keep clear of the rim, so that each is whole in some photo however the drone wanders.
        rng = np.random.default_rng(plan.seed)
        self.scene = build_scene(rng, covered * [0.82, 0.9], covered + 0.3 * plan.height, 1 / resolution)
        self.objects = [prop for prop in self.scene.props if prop.label]

    @property
    def lonlat(self) -> np.ndarray:
        """Where each object stands, `[N, 2]`."""
        return SITE.lonlat(np.array([prop.place for prop in self.objects]).reshape(-1, 2))

    def __iter__(self) -> Iterator[Shot]:
        plan = self.plan
        rng = np.random.default_rng([plan.seed, 1])
        for line in range(plan.lines):
            for photo in range(plan.photos_a_line)[:: -1 if line % 2 else 1]:
                waypoint = self._step * [line - (plan.lines - 1) / 2, photo - (plan.photos_a_line - 1) / 2]
                yield self.shoot(rng, waypoint + rng.normal(0, 0.4, 2), 180.0 * (line % 2) + rng.normal(0, 1))

    def shoot(self, rng: np.random.Generator, place: np.ndarray, yaw: float) -> Shot:
        """One photo from above `place`."""
        plan = self.plan
        lon, lat = SITE.lonlat(place).tolist()
        pitch, roll = rng.normal([-90, 0], 0.4).tolist()
        true = Pose(lon, lat, plan.height + rng.normal(0, 0.5), None, yaw, pitch, roll, self.lens)
        lon, lat = SITE.lonlat(place + rng.normal(0, plan.gps_error, 2)).tolist()
        yaw = wrapped(yaw + rng.normal(0, 1.5))
        recorded = replace(true, lon=lon, lat=lat, height=plan.height, yaw=yaw, pitch=-90.0, roll=0.0)
        camera = Camera.from_pose(true, plan.size).in_plane(SITE)
        boxes = np.array([self._box(camera, row) for row in range(len(self.objects))]).reshape(-1, 4)
        clipped = boxes.clip(0, plan.size * 2)
        rows = np.flatnonzero(area(clipped) >= LEAST_IN_VIEW * area(boxes))
        class_ids = np.array([CLASSES.index(self.objects[row].label) for row in rows], int)
        truth = Detections(clipped[rows], np.ones(len(rows)), class_ids, CLASSES)
        return Shot(_through_lens(rng, _view(self.scene, camera)), recorded, camera, truth, rows)

    def _box(self, camera: Camera, row: int) -> np.ndarray:
        outline = camera.project(self.objects[row].outline)
        return np.r_[outline.min(0), outline.max(0)]


def _view(scene: Scene, camera: Camera) -> np.ndarray:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * camera.size
    on_ground = scene.ground.pixels(camera.ground(corners))
    warp = cv2.getPerspectiveTransform(
        *((points - 0.5).astype(np.float32) for points in (on_ground, corners))
    )
    image = cv2.warpPerspective(scene.picture, warp, camera.size, flags=cv2.INTER_CUBIC).astype(np.float32)
    centres = camera.project(np.array([[*prop.place, 0] for prop in scene.props]))
    near = (np.abs(centres / camera.size - 0.5) < 0.65).all(1)
    for row in np.flatnonzero(near):
        prop = scene.props[row]
        for part in prop.slices:
            if laid := laid_on(part, camera.project(prop.corners(part.height)), camera.size):
                window, colour, cover = laid
                image[window] = blend(image[window], colour, cover)
    return image


def _through_lens(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """A little blur, darker corners, an exposure of its own and sensor noise."""
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in image.shape[:2])
    exposure = (1 - 0.04 * rows[:, None] - 0.08 * columns) * np.float32(rng.normal(1.04, 0.01))
    grain = 1.3 * rng.standard_normal(image.shape[:2], np.float32)
    image = cv2.GaussianBlur(image, (0, 0), 0.5) * exposure[..., None] + grain[..., None]
    return image.clip(0, 255).astype(np.uint8)
