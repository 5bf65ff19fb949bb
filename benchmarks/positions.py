"""How well ground positions agree on real photos.

    python benchmarks/positions.py DATA

DATA holds `dji-photos` (overlapping, straight down) and `dji-oblique` (solved poses and a surface model).
"""

import itertools
import json
import sys
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.warp import transform

from skyspeck.geo.alignment import Alignment, align
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import find_features, thumbnail_scale
from skyspeck.geo.overrides import Overrides
from skyspeck.geo.positions import pixel_positions
from skyspeck.media.photo import photo_size, read_photo
from skyspeck.media.photo_pose import read_pose
from skyspeck.media.plane import Plane


def gaps_between_photos(paths: list[Path]) -> dict[str, np.ndarray]:
    """Metres between the two positions of each spot that two photos share, before and after alignment.

    The spots are not the alignment's own: they are ORB corners at a finer scale, and are kept wherever they
    fit the epipolar geometry, so tree tops count as well as the ground.
    """
    sizes = [photo_size(path) for path in paths]
    cameras = [Camera.from_pose(read_pose(path), size) for path, size in zip(paths, sizes, strict=True)]
    cameras = [camera.in_plane(cameras[0].plane) for camera in cameras]
    features = [
        find_features(read_photo(p, thumbnail_scale(s)), s) for p, s in zip(paths, sizes, strict=True)
    ]
    alignments = {
        "metadata": Alignment(cameras, np.arange(len(paths))),
        "refined": align(cameras, features, [np.zeros((0, 2))] * len(paths)),
    }
    scale = min(1, 2000 / sizes[0][0])
    corners = [cv2.ORB.create(8000).detectAndCompute(read_photo(path, scale), None) for path in paths]
    gaps: dict[str, list[float]] = {name: [] for name in alignments}
    for a, b in itertools.combinations(range(len(paths)), 2):
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(corners[a][1], corners[b][1], 2)
        clear = [best for best, second in pairs if best.distance < 0.8 * second.distance]
        in_a = np.array([corners[a][0][match.queryIdx].pt for match in clear])
        in_b = np.array([corners[b][0][match.trainIdx].pt for match in clear])
        fits = cv2.findFundamentalMat(in_a, in_b, cv2.USAC_MAGSAC, 2.0)[1].ravel() > 0
        if fits.sum() < 50:
            continue
        for name, alignment in alignments.items():
            from_a, from_b = (
                alignment.ground(v, (at[fits] + 0.5) / scale) for v, at in ((a, in_a), (b, in_b))
            )
            gaps[name] += np.linalg.norm(from_a[:, :2] - from_b[:, :2], axis=1).tolist()
    return {name: np.array(values) for name, values in gaps.items()}


def errors_against_solved_poses(folder: Path, terrain: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """The true and the stated error for cells of the surface model, where the solved poses show them."""
    solved = json.loads((folder / "reconstruction.json").read_text())[0]
    with rasterio.open(folder / "dsm.tif") as surface:
        rows, columns = np.mgrid[: surface.height : 4, : surface.width : 4].reshape(2, -1)
        xs, ys = map(np.array, surface.xy(rows, columns))
        up, origin = surface.read(1)[rows, columns], solved["reference_lla"]
        lonlat = np.column_stack(transform(surface.crs, "EPSG:4326", xs, ys))
        # The solution's axes are those of the surface model's CRS, from this origin.
        (x0,), (y0,) = transform("EPSG:4326", surface.crs, [origin["longitude"]], [origin["latitude"]])
    places = np.column_stack([xs - x0, ys - y0, up])
    plane = Plane(origin["longitude"], origin["latitude"])
    true, stated = [], []
    for path in sorted(folder.glob("100_*.tif")):
        shot = solved["shots"][path.stem]
        lens = solved["cameras"][shot["camera"]]
        size = (lens["width"], lens["height"])
        local = places @ cv2.Rodrigues(np.array(shot["rotation"]))[0].T + shot["translation"]
        ahead = np.linalg.norm(local[:, :2], axis=1) < 1.2 * local[:, 2]
        centre = np.array([lens["c_x"], lens["c_y"]]) * size[0] + np.divide(size, 2)
        matrix = np.diag([lens["focal_x"] * size[0], lens["focal_y"] * size[0], 1])
        matrix[:2, 2] = centre
        bend = np.array([lens[name] for name in ("k1", "k2", "p1", "p2", "k3")])
        pixels = cv2.projectPoints(local[ahead], np.zeros(3), np.zeros(3), matrix, bend)[0].reshape(-1, 2)
        inside = ((pixels > 0) & (pixels < size)).all(1)
        pose = read_pose(path)
        takeoff = pose.altitude - pose.height  # the surface model was made from this flight, in its altitudes
        found = pixel_positions(pose, size, pixels[inside], Overrides(terrain=terrain, takeoff=takeoff)).rows
        true.append(np.linalg.norm(plane.metres(found[:, :2]) - plane.metres(lonlat[ahead][inside]), axis=1))
        stated.append(found[:, 2])
    errors, bounds = np.concatenate(true), np.concatenate(stated)
    return errors[np.isfinite(errors)], bounds[np.isfinite(errors)]


if __name__ == "__main__":
    data = Path(sys.argv[1])
    for folder, pattern in (("dji-photos", "*.JPG"), ("dji-oblique", "100_*.tif")):
        for name, gaps in gaps_between_photos(sorted((data / folder).glob(pattern))).items():
            median, ninetieth = np.percentile(gaps, [50, 90])
            print(f"{folder}, {name}: {len(gaps)} spots, median {median:.2f} m, 90% {ninetieth:.2f} m")
    for name, model in (("flat ground", None), ("surface model", data / "dji-oblique" / "dsm.tif")):
        errors, bounds = errors_against_solved_poses(data / "dji-oblique", model)
        print(
            f"dji-oblique, {name}: {len(errors)} spots, median error {np.median(errors):.1f} m,"
            f" median stated {np.median(bounds):.1f} m, {np.mean(errors <= bounds):.1%} within it"
        )
