"""Planes: the best one through some points, and the largest one among many."""

from typing import NamedTuple

import numpy as np

from geon_lab.geometry.poses import transformed

SEEDS = 24  # points that each propose their tangent plane
FEWEST_INLIERS = 15  # fewer points lie on a plane by chance
ALIGNED = float(np.cos(np.radians(30)))  # a point's normal must be this close to its plane's


class Plane(NamedTuple):
    """A point on a plane, its unit normal on the camera's side, and the points seen on it."""

    point: np.ndarray
    normal: np.ndarray
    inliers: np.ndarray

    def moved(self, pose: np.ndarray) -> "Plane":
        """Take the plane from a camera's frame to the world's, without its points."""
        return Plane(transformed(self.point, pose), pose[:3, :3] @ self.normal, self.inliers[:0])


def principal_axes(points: np.ndarray) -> np.ndarray:
    """Return the directions in which points spread, as rows, from least to most.

    The first is the normal of the best plane, which passes through the points' mean.
    """
    offsets = points - points.mean(axis=0)
    return np.linalg.eigh(offsets.T @ offsets)[1].T.copy()


def largest_plane(
    points: np.ndarray, normals: np.ndarray, thickness: np.ndarray | float
) -> Plane | None:
    """Return the plane with most points within ``thickness`` metres of it, if there is one.

    The first points are the seeds, so they must be well spread. The normals face the camera.
    """
    if len(points) < FEWEST_INLIERS:
        return None
    seeds = slice(SEEDS)
    heights = normals[seeds] @ points.T - (normals[seeds] * points[seeds]).sum(1)[:, None]
    is_on = (np.abs(heights) < 2 * thickness) & (normals[seeds] @ normals.T > ALIGNED)
    is_on = is_on[np.count_nonzero(is_on, axis=1).argmax()]
    for _ in range(2):  # fit, and gather again
        if np.count_nonzero(is_on) < FEWEST_INLIERS:
            return None
        inliers = points[is_on]
        point, normal = inliers.mean(axis=0), principal_axes(inliers)[0]
        normal *= -np.sign(normal @ point)
        is_on = (np.abs((points - point) @ normal) < thickness) & (normals @ normal > ALIGNED)
    return Plane(point, normal, inliers)
