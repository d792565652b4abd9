"""Make the most of few vertices: choose which views to keep, then move them.

Both work on one object's closed trajectory, and lower the same error: the sum over all its views
of ‖x − f(θ)‖², with θ the view's true angle.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform

from geon_lab.trajectories.angles import checked_angles

MOST_VIEWS = 720  # choosing takes time in the cube of this


def choose_views(features: np.ndarray, angles: ArrayLike, n_vertices: int) -> np.ndarray:
    """Return the rows of ``features`` that make the best polygon, by dynamic programming."""
    n = len(features)
    degrees = checked_angles(angles, n)
    if not 2 <= n_vertices <= n <= MOST_VIEWS or len(np.unique(degrees)) < n:
        raise ValueError(
            f"cannot choose {n_vertices} of {n} views: that takes at least 2, of at most "
            f"{MOST_VIEWS} at different angles"
        )
    order = np.argsort(degrees)
    chord = _chord_errors(np.asarray(features, float)[order], degrees[order])

    # best[i, m] is the least error of a path from view i to view i + m with the segments so far.
    best, last_steps = chord, []
    for _ in range(n_vertices - 1):
        longer, last = np.full_like(best, np.inf), np.zeros(best.shape, int)
        for m in range(1, n):
            through = best[:, m, None] + np.roll(chord, -m, axis=0)[:, : n + 1 - m]
            better = through < longer[:, m:]
            longer[:, m:][better], last[:, m:][better] = through[better], m
        best = longer
        last_steps.append(last)
    start, offsets = best[:, n].argmin(), [n]
    for last in reversed(last_steps):
        offsets.append(last[start, offsets[-1]])
    return order[np.sort((start + np.array(offsets)) % n)]


def adapt_vertices(features: np.ndarray, angles: ArrayLike, vertex_angles: ArrayLike) -> np.ndarray:
    """Find the best vertices at the given angles; they need no longer be views."""
    degrees, knots = checked_angles(angles, len(features)), np.asarray(vertex_angles, float)
    # f(θ) = Σ_j hat_j(θ) v_j is linear in the vertices, so least squares finds them.
    hats = np.column_stack([np.interp(degrees, knots, v, period=360) for v in np.eye(len(knots))])
    vertices, _, rank, _ = np.linalg.lstsq(hats, features)
    if rank < len(knots):
        raise ValueError("some vertices have too few views near them to be placed")
    return vertices


def _chord_errors(features: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Return errors[i, m]: that of the views between i and i + m, were one segment to join them."""
    n = len(features)
    squared = squareform(pdist(features, "sqeuclidean"))
    errors = np.full((n, n + 1), np.inf)
    for m in range(1, n):
        views = (np.arange(n)[:, None] + np.arange(m + 1)) % n
        a, b = views[:, :1], views[:, -1:]
        t = (angles[views] - angles[a]) % 360 / ((angles[b] - angles[a]) % 360)
        gaps = (1 - t) * squared[views, a] + t * squared[views, b] - t * (1 - t) * squared[a, b]
        errors[:, m] = gaps.sum(axis=1)
    return errors
