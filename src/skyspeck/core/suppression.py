"""From a network's many candidates to one box for each object."""

import cv2
import numpy as np

from skyspeck.core.boxes import sizes
from skyspeck.core.detections import Detections

SAME_OBJECT_IOU = 0.55


def suppress(found: Detections) -> Detections:
    """Greedy suppression within each class, best score first."""
    rectangles = np.hstack([found.boxes[:, :2], sizes(found.boxes)])
    kept = cv2.dnn.NMSBoxesBatched(rectangles, found.scores, found.class_ids, 0.0, SAME_OBJECT_IOU)
    return found[np.asarray(kept, np.int64)]
