"""The least-squares plane through points."""

import numpy as np


def principal_axes(points: np.ndarray) -> np.ndarray:
    """Return the directions in which points spread, as rows, from least to most.

    The first is the normal of the best plane, which passes through the points' mean.
    """
    offsets = points - points.mean(axis=0)
    return np.linalg.eigh(offsets.T @ offsets)[1].T.copy()
