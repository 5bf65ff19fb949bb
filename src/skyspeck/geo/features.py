"""Spots that can be recognised again in another photo."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from skyspeck.media.resizing import Size, rescale

THUMBNAIL_PIXELS = 300_000
CORNERS_BY_SCALE = {1.0: 800, 0.7: 350, 0.5: 150}  # several scales, for views from different heights
CELLS = 6  # a side; each cell keeps its strongest spots, so that trees do not take them all
SPOT_SIZE = 3.2  # pixels; the descriptor spans six times this
DISTINCT = 0.8  # a match must be this much nearer than the next best


@dataclass(frozen=True, eq=False)
class Features:
    pixels: np.ndarray  # [N, 2] in the full-size image
    descriptors: np.ndarray  # [N, 128] uint8


def thumbnail_scale(size: Size) -> float:
    """The scale at which an image of this size is searched for features."""
    return min(1.0, math.sqrt(THUMBNAIL_PIXELS / (size[0] * size[1])))


def find_features(thumbnail: np.ndarray, size: Size) -> Features:
    """Features of a reduced RGB copy of an image of this `size`.

    They are corners with SIFT's descriptor: SIFT's own search takes five times as long, for no more ties.
    """
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    shares, descriptors = [np.zeros((0, 2))], [np.zeros((0, 128), np.uint8)]
    for scale, most in CORNERS_BY_SCALE.items():
        image = rescale(grey, scale)
        if len(corners := _corners(image, most)):
            shares.append((corners + 0.5) / image.shape[::-1])
            descriptors.append(_describe(image, corners))
    return Features(np.vstack(shares) * size, np.vstack(descriptors))


def _corners(image: np.ndarray, most: int) -> np.ndarray:
    found = cv2.goodFeaturesToTrack(cv2.GaussianBlur(image, (0, 0), 1), 0, 0.002, 5, blockSize=5)
    corners = np.zeros((0, 2)) if found is None else found.reshape(-1, 2)  # strongest first
    cells = (corners * CELLS / image.shape[::-1]).astype(int) @ [1, CELLS]
    order = np.argsort(cells, kind="stable")
    rank_in_cell = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return corners[order[np.argsort(rank_in_cell, kind="stable")[:most]]]


def _describe(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Each patch is turned to face its broad gradient, so that the drone's heading does not matter."""
    down, across = np.gradient(cv2.GaussianBlur(image.astype(np.float32), (0, 0), 4))
    columns, rows = corners.astype(int).T
    angles = np.degrees(np.arctan2(down[rows, columns], across[rows, columns])) % 360
    spots = [
        cv2.KeyPoint(x, y, SPOT_SIZE, angle) for x, y, angle in np.column_stack([corners, angles]).tolist()
    ]
    return cv2.SIFT.create().compute(image, spots)[1].astype(np.uint8)


def match_features(a: Features, b: Features) -> tuple[np.ndarray, np.ndarray]:
    """The pixels in each image of the spots that are each other's best match, and clearly so."""
    if min(len(a.pixels), len(b.pixels)) < 2:
        return np.zeros((0, 2)), np.zeros((0, 2))
    likeness = _unit(a.descriptors) @ _unit(b.descriptors).T
    rows, partners = np.arange(len(likeness)), likeness.argmax(1)
    best = likeness[rows, partners]
    mutual = best >= likeness.max(0)[partners]
    likeness[rows, partners] = 0
    kept = mutual & (1 - best < DISTINCT**2 * (1 - likeness.max(1)))
    return a.pixels[kept], b.pixels[partners[kept]]


def _unit(descriptors: np.ndarray) -> np.ndarray:
    """Square roots of shares, whose products compare histograms better than distances do."""
    counts = descriptors.astype(np.float32)
    return np.sqrt(counts / counts.sum(1, keepdims=True).clip(min=1))
