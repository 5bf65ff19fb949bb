import numpy as np
import pytest

from skyspeck.core.card import Card
from skyspeck.core.detections import Detections
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import Features
from skyspeck.geo.merging import merge
from skyspeck.geo.sightings import Sightings
from skyspeck.geo.sites import View, map_sites
from skyspeck.media.lens import Lens
from skyspeck.media.plane import Plane
from skyspeck.media.pose import Pose

CARD = Card("test", ("car", "van", "people", "motor"), overlapping=(("people", "motor"),))
LENGTHS = {"car": 4.5, "van": 5.0, "people": 1.2, "motor": 1.8}


def merged(*rows):
    """Rows are (view, east, class), and then "cut" for a box at the edge. Gives (class, sightings)."""
    views, east, names = (np.array([row[k] for row in rows]) for k in range(3))
    seen = Sightings(
        view=views,
        row=np.arange(len(rows)),
        group=np.zeros_like(views),
        places=np.outer(east, [1.0, 0, 0]),
        lengths=np.array([LENGTHS[name] for name in names]),
        slack=np.full(len(rows), 0.7),
        errors=np.full(len(rows), 5.0),
        cut=np.array(["cut" in row for row in rows]),
        scores=np.full(len(rows), 0.5),
        class_ids=np.array([CARD.classes.index(name) for name in names]),
    )
    objects = merge(seen, CARD)
    return sorted(zip([CARD.classes[i] for i in objects.best.class_ids], objects.sightings, strict=True))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0, 0, "car"), (1, 0.3, "van"), (2, 0.1, "car")], [("car", 3)]),
        ([(0, 0, "car"), (1, 2.5, "car")], [("car", 1)] * 2),
        ([(v, x + v / 10, "people") for v in (0, 1) for x in (0, 0.6)], [("people", 2)] * 2),
        ([(0, 0, "people"), (1, 0.1, "motor")], [("motor", 1), ("people", 1)]),
        ([(0, 0, "car"), (1, 1, "people")], [("car", 1), ("people", 1)]),
        ([(0, 0, "car"), (1, 1.9, "van", "cut"), (2, 1.9, "van", "cut")], [("car", 3)]),
        ([(v, 0, "car") for v in range(5)] + [(v, 0.4, "car") for v in range(4, 9)], [("car", 9)]),
    ],
    ids=["wavering", "next bay", "side by side", "rider", "beside a car", "cut", "one doubled box"],
)
def test_what_is_one_object(rows, expected):
    assert merged(*rows) == expected


def test_a_weak_object_that_most_views_deny_is_unconfirmed():
    rng = np.random.default_rng(0)
    features = Features(rng.uniform(0, 900, (50, 2)), rng.integers(0, 255, (50, 128), np.uint8))
    camera = Camera.from_pose(Pose(10, 60, 50, None, 0, -90, 0, Lens(0.7)), (1000, 1000))
    boxes = np.array([[x, 500.0, x + 30, 560] for x in (200, 400, 600)])
    found = Detections(boxes, np.array([0.3, 0.3, 0.9]), np.zeros(3, int), CARD.classes)
    views = [View("", 0, found[:count], camera, features, b"", []) for count in (3, 1, 1, 1)]
    (site,) = map_sites(views, CARD)
    rows = zip(site.objects.best.row, site.objects.sightings, site.chances, site.confirmed, strict=True)
    assert sorted(rows) == [(0, 4, 4, True), (1, 1, 4, False), (2, 1, 4, True)]


@pytest.mark.parametrize("street", [0, -15])
def test_cars_in_a_street_far_below_the_roofs_that_tie_the_views(street):
    rng = np.random.default_rng(0)
    roofs, looks = (
        rng.uniform([-50, -50, 0], [50, 50, 0], (400, 3)),
        rng.integers(0, 255, (400, 128), np.uint8),
    )
    cars = np.array([(east, 0, street) for east in np.arange(-10, 10, 2.5)])
    views = []
    for place in ([-12, -8], [0, -8], [12, -8], [12, 8], [0, 8], [-12, 8]):
        pose = Pose(*Plane(10, 60).lonlat(np.array(place)), 50, None, 0, -90, 0, Lens(0.7))
        camera = Camera.from_pose(pose, (1000, 1000)).in_plane(Plane(10, 60))
        boxes = np.tile(camera.project(cars), 2) + np.array([-11, -27, 11, 27])
        found = Detections(boxes, np.ones(len(cars)), np.zeros(len(cars), int), CARD.classes)
        seen = camera.sees(roofs)
        views.append(View("", 0, found, camera, Features(camera.project(roofs[seen]), looks[seen]), b"", []))
    (site,) = map_sites(views, CARD)
    assert site.objects.sightings.tolist() == [6] * len(cars)
    assert site.objects.best.places[:, 2] == pytest.approx(street, abs=1)
