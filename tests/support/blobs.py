"""A stand-in network with exact answers: it finds red, green and blue rectangles."""

import cv2
import numpy as np

from skyspeck.core.card import Card

CLASSES = ("red", "green", "blue")
GROUND = 90


class BlobRunner:
    """Sees rectangles whose size lies in `sight`, as a network sees only sizes that it was trained on."""

    def __init__(self, card=None, sight=(0, np.inf), size=None):
        self.card = card or Card("blobs", CLASSES)
        self.sight, self.size = sight, size
        self.shapes = []

    def __call__(self, images):
        assert images.dtype == np.uint8 and not images.shape[1] % 32 and not images.shape[2] % 32
        assert self.size in (None, images.shape[2:0:-1])
        self.shapes.append(images.shape[:3])
        rows = [list(self._blobs(image)) for image in images]
        boxes = np.zeros((len(images), max(map(len, rows)) + 1, 4), np.float32)
        scores = np.zeros((*boxes.shape[:2], len(CLASSES)), np.float32)
        for image, blobs in enumerate(rows):
            for cell, (box, class_id) in enumerate(blobs):
                boxes[image, cell], scores[image, cell, class_id] = box, 0.9
        return boxes, scores

    def _blobs(self, image):
        for class_id, colour in enumerate(np.eye(3, dtype=int)):
            mask = cv2.inRange(image, 170 * colour, 60 + 195 * colour)
            outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            for left, top, width, height in map(cv2.boundingRect, outlines):
                if self.sight[0] <= (width * height) ** 0.5 <= self.sight[1]:
                    yield (left, top, left + width, top + height), class_id


def scene(width, height, boxes=(), class_ids=None):
    """Grey ground with a rectangle for each xyxy box, red unless `class_ids` says otherwise."""
    pixels = np.full((height, width, 3), GROUND, np.uint8)
    for row, (x1, y1, x2, y2) in enumerate(boxes):
        pixels[y1:y2, x1:x2] = 255 * np.eye(3)[0 if class_ids is None else class_ids[row]]
    return pixels


def assert_boxes(found, boxes, within=0.01):
    """The same boxes, in any order."""
    assert len(found) == len(boxes), found.boxes
    for box in boxes:
        assert np.abs(found.boxes - box).max(axis=1).min() <= within, (box, found.boxes)
