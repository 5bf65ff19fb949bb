"""The rise and fall of the ground, as the ties between views reveal it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from skyspeck.geo.camera import Camera

_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


@dataclass(frozen=True, eq=False)
class Relief:
    """Heights above the flat ground or the terrain model, on a square grid that has nodes only near ties."""

    spacing: float  # metres
    nodes: KDTree  # of whole numbers of spacings, east and north
    heights: np.ndarray  # one for each node, and last the level about which they all vary

    @classmethod
    def around(cls, places: np.ndarray, spacing: float, earlier: Relief | None) -> Relief:
        """A grid under these places, level or with the heights of an `earlier` one."""
        cells = np.unique(np.floor(places[:, :2] / spacing), axis=0)
        nodes = np.unique((cells[:, None] + _CORNERS).reshape(-1, 2), axis=0)
        heights = (
            np.r_[earlier.at(nodes * spacing), earlier.heights[-1]] if earlier else np.zeros(len(nodes) + 1)
        )
        return cls(spacing, KDTree(nodes), heights)

    def weights(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The four nodes about each place and their shares, each `[N, 4]`. Off the grid, the nearest."""
        cells, within = np.divmod(places[:, None, :2] / self.spacing, 1)
        return self.nodes.query(cells + _CORNERS)[1], np.where(_CORNERS, within, 1 - within).prod(2)

    def at(self, places: np.ndarray) -> np.ndarray:
        nodes, shares = self.weights(places)
        return (self.heights[nodes] * shares).sum(1)

    def raised(self, by: np.ndarray) -> Relief:
        return replace(self, heights=self.heights + by)

    def onto(self, camera: Camera, places: np.ndarray) -> np.ndarray:
        """Slide places `[N, 3]` along their lines of sight until they lie on the relief."""
        met = np.isfinite(places[:, 0])
        rays, slid = places[met] - camera.position, places.copy()
        for _ in range(3):
            nearer = (self.at(slid[met]) / -rays[:, 2]).clip(max=0.8)
            slid[met] = places[met] - rays * nearer[:, None]
        return slid
