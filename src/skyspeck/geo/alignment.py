"""Bringing overlapping views into line with each other, far closer than GPS does."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skyspeck.core.progress import Progress, silent
from skyspeck.geo.adjustment import adjust
from skyspeck.geo.camera import Camera
from skyspeck.geo.features import Features
from skyspeck.geo.headings import with_headings_mended
from skyspeck.geo.patterns import ties_from_objects
from skyspeck.geo.relief import Relief
from skyspeck.geo.ties import Ties, neighbours, ties_from_features


@dataclass(frozen=True, eq=False)
class Alignment:
    cameras: list[Camera]
    groups: np.ndarray  # [views]; views of one group are tied to each other
    relief: Relief | None = None
    loose: int = 0  # views that overlap another, yet could be tied to none

    def ground(self, view: int, pixels: np.ndarray) -> np.ndarray:
        """Where pixels of a view lie, `[N, 3]`; NaN where their line of sight meets no ground."""
        camera, relief = self.cameras[view], self.relief_under(view)
        places = camera.ground(pixels)
        return relief.onto(camera, places) if relief else places

    def relief_under(self, view: int) -> Relief | None:
        """The relief says nothing of the ground under a view that is tied to no other."""
        return self.relief if np.count_nonzero(self.groups == self.groups[view]) > 1 else None


def align(
    cameras: list[Camera], features: list[Features], feet: list[np.ndarray], progress: Progress = silent
) -> Alignment:
    """`cameras` share one plane. `feet` holds, for each view, the pixels of its whole objects, best first."""
    pairs = neighbours(cameras)
    ties: list[Ties] = []
    for done, (a, b) in enumerate(pairs, 1):
        ties += filter(None, [ties_from_features(a, b, cameras, features)])
        progress("matching views", done, len(pairs))
    groups = linked(len(cameras), [(tie.a, tie.b) for tie in ties])
    ties += filter(None, (ties_from_objects(a, b, cameras, feet) for a, b in pairs if groups[a] != groups[b]))
    groups = linked(len(cameras), [(tie.a, tie.b) for tie in ties])
    loose = len({view for pair in pairs for view in pair} - {view for tie in ties for view in (tie.a, tie.b)})
    if not ties:
        return Alignment(cameras, groups, None, loose)
    progress("aligning views", 0, None)
    adjusted, relief = adjust(cameras, with_headings_mended(cameras, ties, groups), ties)
    return Alignment(adjusted, groups, relief, loose)


def linked(count: int, pairs: list[tuple[int, int]] | np.ndarray) -> np.ndarray:
    """A label for each of `count` things, the same for those that a chain of pairs joins."""
    a, b = np.asarray(pairs, int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(a)), (a, b)), (count, count)), directed=False)[1]
