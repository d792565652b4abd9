"""Arithmetic on the circle, in degrees."""

import numpy as np
from numpy.typing import ArrayLike


def wrap(turn: ArrayLike) -> np.ndarray:
    """Return the shortest equivalent turn.

    Parameters
    ----------
    turn : array-like
        Degrees.

    Returns
    -------
    ndarray
        In (−180, 180].
    """
    return 180.0 - (180.0 - np.asarray(turn)) % 360.0


def angle_error(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Return the absolute difference on the circle.

    Parameters
    ----------
    a, b : array-like
        Degrees.

    Returns
    -------
    ndarray
        From 0 to 180.
    """
    return np.abs(wrap(np.subtract(a, b, dtype=float)))


def on_circle(angle: ArrayLike) -> np.ndarray:
    """Return the angle in [0°, 360°); rounding makes 360° − 1e-14 the same view as 0°."""
    return np.round(np.asarray(angle, float) % 360.0, 9) % 360.0
