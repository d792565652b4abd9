"""What hides what among convex solids, seen along parallel rays.

Coordinates are the picture's: x to the right, y up, and z towards the eye.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull

RAYS = 16  # along each side of the overlap of two solids, to tell which is in front
EDGE_ON = 1e-12  # the least z of a face's normal, so that no ray is parallel to a face


def front_of(hull: ConvexHull, places: np.ndarray) -> np.ndarray:
    """Return the z at which the ray through each place, (n, 2), meets a solid; −∞ if it misses."""
    near = np.all((places >= hull.min_bound[:2]) & (places <= hull.max_bound[:2]), axis=1)
    normals, offsets = hull.equations[:, :3], hull.equations[:, 3]
    faces_eye = normals[:, 2] >= 0
    slopes = np.where(faces_eye, 1, -1) * np.maximum(np.abs(normals[:, 2]), EDGE_ON)
    crossings = -(places[near] @ normals[:, :2].T + offsets) / slopes  # n · p + offset = 0
    # A ray is inside once it has passed every front face, and until it passes a back one.
    enters, leaves = crossings[:, faces_eye].min(axis=1), crossings[:, ~faces_eye].max(axis=1)
    front = np.full(len(places), -np.inf)
    front[near] = np.where(enters >= leaves, enters, -np.inf)
    return front


def is_visible(points: np.ndarray, hulls: Sequence[ConvexHull], skin: float = 0.0) -> np.ndarray:
    """Say which points, (n, 3), lie no more than `skin` behind the front of any solid."""
    visible = np.ones(len(points), bool)
    for hull in hulls:
        visible &= points[:, 2] > front_of(hull, points[:, :2]) - skin
    return visible


def back_to_front(hulls: Sequence[ConvexHull]) -> list[int]:
    """Return an order in which to paint solids, so that each covers those that it hides.

    Their centres would not do: a small thing on a long one can have the farther centre.
    """
    hides = np.zeros((len(hulls), len(hulls)), bool)
    for i, j in combinations(range(len(hulls)), 2):
        lead = _lead(hulls[i], hulls[j])
        hides[i, j], hides[j, i] = lead > 0, lead < 0
    order, waiting = [], list(range(len(hulls)))
    while waiting:  # the fewest, not none, since three solids can hide each other in a ring
        order.append(waiting.pop(hides[np.ix_(waiting, waiting)].sum(axis=1).argmin()))
    return order


def _lead(first: ConvexHull, second: ConvexHull) -> int:
    """Count the rays that meet `first` before `second`, less those that meet it after."""
    low = np.maximum(first.min_bound, second.min_bound)[:2]
    high = np.minimum(first.max_bound, second.max_bound)[:2]
    if np.any(low >= high):
        return 0
    places = np.stack(np.meshgrid(*np.linspace(low, high, RAYS).T), axis=-1).reshape(-1, 2)
    fronts = np.array([front_of(first, places), front_of(second, places)])
    one, other = fronts[:, np.isfinite(fronts).all(axis=0)]
    return int(np.sign(one - other).sum())
