"""The feature space manifold: a trajectory with a second angle, made of triangles."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import Delaunay, QhullError
from sklearn.base import BaseEstimator
from sklearn.metrics import euclidean_distances
from sklearn.utils.validation import check_is_fitted, validate_data

from geon_lab.trajectories.angles import checked_angles, on_circle
from geon_lab.trajectories.fst import checked_labels


class SurfacePoint(NamedTuple):
    """For each query, the nearest point of the nearest manifold."""

    labels: np.ndarray
    angles: np.ndarray
    depressions: np.ndarray
    distances: np.ndarray


class FeatureSpaceManifold(BaseEstimator):
    """One surface an object, over its aspect angle (all the way round) and the depression.

    Attributes
    ----------
    vertices_ : ndarray
        The views' features.
    triangles_, labels_ : ndarray
        Each triangle's three rows of ``vertices_``, and its object.
    poses_, squared_sides_ : ndarray
        The two angles at its corners, and its sides' squared lengths.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, angles: ArrayLike, depressions: ArrayLike) -> Self:
        """Triangulate each object's views in the plane of the two angles, in degrees."""
        self.vertices_, labels = validate_data(self, X, checked_labels(y), dtype=np.float64)
        checked_angles(depressions, len(labels))
        poses = np.c_[checked_angles(angles, len(labels)), depressions]
        triangles, corners = [], []
        for label in np.unique(labels):
            # A copy of the views one turn further on closes the seam at 360°.
            own = np.tile(np.flatnonzero(labels == label), 2)
            plane = poses[own] + np.repeat([[0, 0], [360, 0]], len(own) // 2, axis=0)
            try:
                simplices = Delaunay(plane).simplices
            except QhullError as error:
                raise ValueError(f"{label} needs views from two depressions or more") from error
            simplices = simplices[simplices.min(axis=1) < len(own) // 2]
            triangles.append(own[simplices])
            corners.append(plane[simplices])
        self.triangles_, self.poses_ = np.vstack(triangles), np.vstack(corners)
        self.labels_ = labels[self.triangles_[:, 0]]
        points = self.vertices_[self.triangles_]
        self.squared_sides_ = np.square(points - np.roll(points, -1, axis=1)).sum(axis=2)
        return self

    def project(self, X: ArrayLike) -> SurfacePoint:
        """Find the nearest point on any triangle."""
        check_is_fitted(self)
        queries = validate_data(self, X, reset=False, dtype=np.float64)
        found = [self._nearest(x) for x in queries]
        triangle, weights, squared = map(np.array, zip(*found, strict=True))
        angles, depressions = np.einsum("qk,qkp->pq", weights, self.poses_[triangle])
        distances = np.sqrt(np.maximum(squared, 0))
        return SurfacePoint(self.labels_[triangle], on_circle(angles), depressions, distances)

    def _nearest(self, x: np.ndarray) -> tuple[int, np.ndarray, float]:
        d = euclidean_distances(x[None], self.vertices_, squared=True)[0, self.triangles_]
        sides = self.squared_sides_ + 1e-30  # side k runs from corner k to the next
        # The nearest point lies on one of the three sides ...
        t = np.clip((d - np.roll(d, -1, axis=1) + sides) / (2 * sides), 0, 1).T[..., None]
        on_sides = (1 - t) * np.eye(3)[:, None] + t * np.roll(np.eye(3), 1, axis=1)[:, None]
        # ... or inside, at a + u (b − a) + v (c − a), where u and v solve the normal equations.
        ab, bc, ac = sides.T
        cross = (ab + ac - bc) / 2
        along_b, along_c = (d[:, 0] - d[:, 1] + ab) / 2, (d[:, 0] - d[:, 2] + ac) / 2
        determinant = np.maximum(ab * ac - cross**2, 1e-12 * ab * ac)
        u, v = (
            np.array([ac * along_b - cross * along_c, ab * along_c - cross * along_b]) / determinant
        )
        inside = np.maximum(np.c_[1 - u - v, u, v], 0)  # a point outside is pulled onto a side
        w = np.concatenate([on_sides, [inside / inside.sum(axis=1, keepdims=True)]])
        # ‖x − Σ w_k v_k‖² = Σ w_k d_k² − Σ w_k w_{k+1} L_k²
        squared = (w * d - w * np.roll(w, -1, axis=2) * sides).sum(axis=2)
        kind, triangle = np.unravel_index(squared.argmin(), squared.shape)
        return int(triangle), w[kind, triangle], squared[kind, triangle]
