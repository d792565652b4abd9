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


def angle_text(angle: float, decimals: int = 1) -> str:
    """Write an angle for a reader, from 0° and never as 360°.

    Parameters
    ----------
    angle : float
        Degrees.
    decimals : int

    Returns
    -------
    str

    Examples
    --------
    >>> angle_text(359.97), angle_text(-34.3, 0)
    ('0.0°', '326°')
    """
    return f"{round(float(angle) % 360, decimals) % 360:.{decimals}f}°"


def even_turns(labels: np.ndarray) -> np.ndarray:
    """Space each object's views evenly over one turn, in the order given."""
    even = np.empty(len(labels))
    for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
        even[labels == label] = np.arange(count) * 360 / count
    return even
