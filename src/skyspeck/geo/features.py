"""Spots that can be recognised again in another photo."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from skyspeck.media.resizing import Size

THUMBNAIL_PIXELS = 300_000
MOST_FEATURES = 1200
CELLS = 6  # a side; each cell keeps its strongest spots, so that trees do not take them all
LEAST_CONTRAST = 0.01
DISTINCT = 0.8  # a match must be this much nearer than the next best


@dataclass(frozen=True, eq=False)
class Features:
    pixels: np.ndarray  # [N, 2] in the full-size image
    descriptors: np.ndarray  # [N, 128] uint8


def thumbnail_scale(size: Size) -> float:
    """The scale at which an image of this size is searched for features."""
    return min(1.0, math.sqrt(THUMBNAIL_PIXELS / (size[0] * size[1])))


def find_features(thumbnail: np.ndarray, size: Size) -> Features:
    """SIFT features of a reduced RGB copy of an image of this `size`."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    sift = cv2.SIFT.create(contrastThreshold=LEAST_CONTRAST, enable_precise_upscale=True)
    spots, descriptors = sift.detectAndCompute(grey, None)
    if not spots:
        return Features(np.zeros((0, 2)), np.zeros((0, 128), np.uint8))
    shares = (np.array([spot.pt for spot in spots]) + 0.5) / grey.shape[::-1]
    cells = (shares * CELLS).astype(int) @ [1, CELLS]
    order = np.lexsort(([-spot.response for spot in spots], cells))
    rank_in_cell = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    kept = order[np.argsort(rank_in_cell, kind="stable")[:MOST_FEATURES]]
    return Features(shares[kept] * size, descriptors[kept].astype(np.uint8))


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
