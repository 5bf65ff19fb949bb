"""Finding the level at which objects stand, where it is not that of the relief.

In a town or a wood the ties lie mostly on roofs and tree tops. A car in the street below then lands at
another place from each view, but its lines of sight still cross where it really is.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skyspeck.geo.sightings import Sightings

# Shares of the drop from the camera.
STEP, FURTHEST_DOWN, FURTHEST_UP = 0.015, 0.7, 0.2
MOST_LEVELS = 1000
NEIGHBOURS = 12  # sightings that vote together: in a row of cars, a few lines cross at any level
CLEARLY_BETTER = 1.3


def at_their_own_level(seen: Sightings, cameras: np.ndarray) -> Sightings:
    """Slide sightings along their lines of sight, where that makes clearly more of them meet.

    `cameras` has the position of each view that has one; those views come first.
    """
    rows = np.flatnonzero((seen.view < len(cameras)) & ~seen.cut)
    if len(rows) < 2:
        return seen
    voters, eyes = seen[rows], cameras[seen.view[rows]]
    drops = eyes[:, 2] - voters.places[:, 2]
    _, neighbours = KDTree(voters.places[:, :2]).query(voters.places[:, :2], min(NEIGHBOURS, len(rows)))
    to_beat = CLEARLY_BETTER * _meetings(voters, voters.places)[neighbours].mean(1) + 0.5
    lowest, highest = voters.places[:, 2] - FURTHEST_DOWN * drops, voters.places[:, 2] + FURTHEST_UP * drops
    levels = voters.places[:, 2].copy()
    count = min(MOST_LEVELS, int((highest.max() - lowest.min()) / (STEP * np.median(drops))))
    for level in np.linspace(lowest.min(), highest.max(), count):
        near = (lowest <= level) & (level <= highest)
        meetings = np.zeros(len(rows))
        meetings[near] = _meetings(voters[near], _slid(voters.places[near], eyes[near], level))
        votes = meetings[neighbours].mean(1)
        better = (votes > to_beat) & (meetings > 0)
        levels[better], to_beat[better] = level, votes[better]

    # Every sighting, cut ones too, moves as its nearest voter does.
    movable = np.flatnonzero(seen.view < len(cameras))
    _, nearest = KDTree(voters.places[:, :2]).query(seen.places[movable, :2])
    moves = (levels != voters.places[:, 2])[nearest] & (seen.group[movable] == voters.group[nearest])
    movable, places = movable[moves], seen.places.copy()
    places[movable] = _slid(places[movable], cameras[seen.view[movable]], levels[nearest[moves]])
    return replace(seen, places=places)


def _slid(places: np.ndarray, eyes: np.ndarray, levels: np.ndarray | float) -> np.ndarray:
    return eyes + (places - eyes) * ((eyes[:, 2] - levels) / (eyes[:, 2] - places[:, 2]))[:, None]


def _meetings(seen: Sightings, places: np.ndarray) -> np.ndarray:
    """For each sighting, how many from other views of its group lie at its place; near ones count most."""
    if len(seen) < 2:
        return np.zeros(len(seen))
    reach = float(np.median(seen.slack))
    pairs = KDTree(places[:, :2], balanced_tree=False).query_pairs(reach, output_type="ndarray")
    a, b = pairs.T
    closeness = 1 - np.square(places[a, :2] - places[b, :2]).sum(1) / reach**2
    counted = (seen.view[a] != seen.view[b]) & (seen.group[a] == seen.group[b])
    return np.bincount(pairs.ravel(), (closeness * counted).repeat(2), len(seen))
