"""From each frame's boxes to objects that keep their number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skyspeck.core.boxes import centres, iou, sizes
from skyspeck.core.detections import Detections, sharing_a_place
from skyspeck.core.suppression import points_in_boxes
from skyspeck.tracking.association import associate
from skyspeck.tracking.consensus import motion_of_boxes
from skyspeck.tracking.tracks import Tracks, cut_sides

WEAK_SHARE = 0.4  # of the threshold: boxes down to this score continue a track, though they start none

# A candidate becomes an object on this many boxes at or above the threshold, and this much evidence: seconds
# of being seen, each weighted from 0 at the threshold to 1 at a full score. Over many frames, much that is no
# object passes the threshold now and then.
SIGHTINGS = 3
EVIDENCE = 0.02
LONGEST_LOOK = 0.1  # seconds that one frame can count for

WEAK_COST = 3.0
CANDIDATE_COST = 1.5

# Seconds for which an unseen track is kept.
CANDIDATE_MEMORY = 0.5
MOVING_MEMORY = 1.5
STANDING_MEMORY = 10.0

OUT_OF_REACH = 0.5  # of the frame's sides: further outside it, the camera's motion is too poorly known
PARALLAX, ROUGH_PARALLAX = 0.05, 0.2  # share of the camera's motion in doubt: from pixels, and from boxes
OWN_SPEED = 0.5  # share of their speed that objects are credited with when boxes must show the camera's
JOLT = 0.08  # of the frame's long side: the largest change in the camera's motion that boxes are searched for


@dataclass(frozen=True, eq=False)
class Sighted:
    """The boxes of one frame that belong to tracks, each with the class that leads its track's vote."""

    found: Detections
    serials: np.ndarray  # [N] of each box's track, be it an object or still a candidate
    ids: np.ndarray  # [N] the object's number from 1, or 0 for a candidate
    motion: np.ndarray  # the camera's, since the frame before


class Tracker:
    """Give it each frame's boxes down to `WEAK_SHARE * threshold`, one box for one object.

    `overlapping` names the pairs of classes, such as rider and motorbike, that are two objects in one place.
    """

    def __init__(
        self, classes: tuple[str, ...], threshold: float, overlapping: Sequence[tuple[str, str]] = ()
    ) -> None:
        self.classes, self.threshold = classes, threshold
        self.objects: dict[int, tuple[int, int]] = {}  # by serial: the id and voted class of all so far
        self._totals = np.zeros(len(classes), np.int64)
        self._apart = sharing_a_place(classes, overlapping)
        self._tracks = Tracks.born(
            np.zeros(0, np.int64), np.zeros((0, 4)), np.zeros((0, 4), bool), len(classes)
        )
        self._births = 0
        self._time = 0.0
        self._motion = np.eye(3)

    def counts(self) -> Counter[str]:
        """How many distinct objects of each class there have been."""
        return +Counter(dict(zip(self.classes, self._totals.tolist(), strict=True)))

    def update(
        self, found: Detections, time: float, size: tuple[int, int], motion: np.ndarray | None = None
    ) -> Sighted:
        """Take in the frame at `time` seconds. Without the camera's `motion`, the boxes' own is used."""
        found = found[(sizes(found.boxes) > 0).all(1) & (found.scores > 0)]
        boxes, strong = found.boxes.astype(np.float64), found.scores >= self.threshold
        cut, look = cut_sides(boxes, size), min(max(time - self._time, 0), LONGEST_LOOK)
        self._predict(boxes[strong], time, size, motion)

        candidates = ~_are_objects(self._tracks)
        rows, matched = associate(
            self._tracks, found, cut, CANDIDATE_COST * candidates, WEAK_COST * ~strong, self._apart
        )
        self._tracks.correct(rows, boxes[matched], cut[matched])
        new = np.setdiff1d(np.flatnonzero(strong), matched)
        rows = np.concatenate([rows, len(self._tracks) + np.arange(len(new))])
        self._tracks += Tracks.born(
            self._births + np.arange(len(new)), boxes[new], cut[new], len(self.classes)
        )
        self._births += len(new)
        taken = np.concatenate([matched, new])
        self._tracks.evidence[rows] += look * self._margins(found)[taken]
        return self._vote(rows, found[taken])

    def _margins(self, found: Detections) -> np.ndarray:
        """From 0 at the threshold to 1 at a full score. A box loses the share that it overlaps a better one.

        A second box on one object would otherwise, given frames enough, be counted as a second object.
        """
        better, worse = points_in_boxes(found.boxes, centres(found.boxes))
        rivals = found.scores[better] > found.scores[worse]
        rivals &= ~self._apart[found.class_ids[better], found.class_ids[worse]]
        better, worse, overlap = better[rivals], worse[rivals], np.zeros(len(found))
        np.maximum.at(overlap, worse, iou(found.boxes[better], found.boxes[worse]))
        return (found.scores * (1 - overlap) - self.threshold).clip(min=0) / max(1 - self.threshold, 1e-3)

    def _predict(
        self, boxes: np.ndarray, time: float, size: tuple[int, int], motion: np.ndarray | None
    ) -> None:
        """Bring the tracks to this frame, and forget those that cannot be found again."""
        tracks = self._tracks
        memory = np.where(tracks.standing, STANDING_MEMORY, MOVING_MEMORY)
        memory[~_are_objects(tracks)] = CANDIDATE_MEMORY
        remembered = tracks.unseen <= memory  # as of the last frame, so that a slow source still has tracks
        before = tracks.boxes
        tracks.advance(max(time - self._time, 1e-6))
        if motion is None:
            # Boxes cannot tell a pan from a speed that all objects share. Crediting the objects with only
            # part of their speed hands the shared part to the camera; otherwise the two run away.
            voters = (before + OWN_SPEED * (tracks.boxes - before))[~tracks.lost]
            motion = motion_of_boxes(voters, boxes, self._motion, JOLT * max(size))
            tracks.follow_camera(motion, ROUGH_PARALLAX)
        else:
            tracks.follow_camera(motion, PARALLAX)
        within_reach = (np.abs(tracks.centre / size - 0.5) < 0.5 + OUT_OF_REACH).all(1)
        self._tracks = tracks[remembered & within_reach & (tracks.unseen <= STANDING_MEMORY)]
        self._time, self._motion = time, motion

    def _vote(self, rows: np.ndarray, found: Detections) -> Sighted:
        """Count each box towards its track's class and standing, and number the new objects."""
        tracks = self._tracks
        tracks.votes[rows, found.class_ids] += found.scores
        tracks.sightings[rows] += found.scores >= self.threshold
        serials, leading = tracks.serial[rows], tracks.votes[rows].argmax(1)
        ids = np.zeros(len(rows), np.int64)
        for position in np.flatnonzero(_are_objects(tracks)[rows]).tolist():
            serial, class_id = int(serials[position]), int(leading[position])
            number, earlier = self.objects.get(serial, (len(self.objects) + 1, None))
            if class_id != earlier:
                self.objects[serial] = number, class_id
                self._totals[class_id] += 1
                if earlier is not None:
                    self._totals[earlier] -= 1
            ids[position] = number
        return Sighted(replace(found, class_ids=leading), serials, ids, self._motion)


def _are_objects(tracks: Tracks) -> np.ndarray:
    return (tracks.sightings >= SIGHTINGS) & (tracks.evidence >= EVIDENCE)
