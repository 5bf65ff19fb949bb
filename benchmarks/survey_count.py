"""Unique counts on rendered surveys: 75% overlap, 2 m of GPS error, cars parked 2.5 m apart.

    python benchmarks/survey_count.py [--model M] [--seeds 1 2 3] [--lines 3] [--photos 6]

Each flight is counted with the model, and with its true boxes made noisy, which tests the merging alone.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import skyspeck
from skyspeck.core.card import Card
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import find_features, thumbnail_scale
from skyspeck.geo.sites import View, map_sites
from skyspeck.media.resizing import rescale
from skyspeck.output.render.flight import CLASSES, FOCAL_LENGTH, SITE, Flight, Plan, Shot
from skyspeck.output.render.photo import save_with_pose

MISSED, WRONG_CLASS, JITTER = 0.1, 0.1, 2.0  # shares of the true boxes, and pixels


def from_true_boxes(shots: list[Shot], rng: np.random.Generator) -> np.ndarray:
    views = []
    for shot in shots:
        size, found = shot.camera.size, shot.truth[rng.random(len(shot.truth)) > MISSED]
        boxes = (found.boxes + rng.normal(0, JITTER, found.boxes.shape)).clip(0, size * 2)
        found = replace(
            found, boxes=boxes, class_ids=found.class_ids ^ (rng.random(len(found)) < WRONG_CLASS)
        )
        features = find_features(rescale(shot.pixels, thumbnail_scale(size)), size)
        views.append(View("", 0, found, Camera.from_pose(shot.recorded, size), features, b"", []))
    (site,) = map_sites(views, Card("truth", CLASSES))
    return site.plane.lonlat(site.objects.best.places[:, :2])


def from_model(shots: list[Shot], model: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        for number, shot in enumerate(shots):
            save_with_pose(Path(folder, f"{number:03}.jpg"), shot.pixels, shot.recorded, FOCAL_LENGTH)
        objects = skyspeck.survey(folder, model=model, out=Path(folder, "out")).objects
    return np.column_stack([objects["lon"], objects["lat"]])


def describe(found: np.ndarray, truth: np.ndarray) -> str:
    """A right count could hide misses behind doubles, so those are counted too."""
    found, truth = SITE.metres(found), SITE.metres(truth)
    # The survey as a whole is off by the mean of its GPS errors. That is reported apart.
    shifts = np.mgrid[-3:3:0.25, -3:3:0.25].reshape(2, -1).T
    tree = KDTree(truth)
    shift = min(shifts, key=lambda shift: tree.query(found + shift)[0].clip(max=1.5).sum())
    distances, nearest = tree.query(found + shift)
    hit = len(set(nearest[distances < 1.5]))
    return (
        f"{len(found)} of {len(truth)} ({len(found) / len(truth) - 1:+.1%}): {len(truth) - hit} missed,"
        f" {len(found) - hit} extra; all shifted {np.linalg.norm(shift):.1f} m"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="aerial")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--lines", type=int, default=3)
    parser.add_argument("--photos", type=int, default=6)
    given = parser.parse_args()
    for seed in given.seeds:
        flight = Flight(Plan(given.lines, given.photos, seed=seed))
        shots = list(flight)
        print(f"seed {seed}, {len(shots)} photos, {sum(len(shot.truth) for shot in shots)} true boxes")
        print("  true boxes:", describe(from_true_boxes(shots, np.random.default_rng(seed)), flight.lonlat))
        print(f"  {given.model}:", describe(from_model(shots, given.model), flight.lonlat))
