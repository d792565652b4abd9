"""Arithmetic on the circle, in degrees, and the refusal of angles that are not degrees."""

import numpy as np
from numpy.typing import ArrayLike

TURN_IN_RADIANS = 6.3  # 2π, however it was rounded
ONE_DEGREE = 0.1  # of the features' length: more than a turn of 1° moves them


def wrap(turn: ArrayLike) -> np.ndarray:
    """Return the shortest equivalent turn, in (−180°, 180°]."""
    return 180.0 - (180.0 - np.asarray(turn)) % 360.0


def angle_error(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Return the absolute difference on the circle, from 0° to 180°."""
    return np.abs(wrap(np.subtract(a, b, dtype=float)))


def on_circle(angle: ArrayLike) -> np.ndarray:
    """Return the angle in [0°, 360°); rounding makes 360° − 1e-14 the same view as 0°."""
    return np.round(np.asarray(angle, float) % 360.0, 9) % 360.0


def angle_text(angle: float, decimals: int = 1) -> str:
    """Write an angle for a reader, from 0° and never as 360°.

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


def checked_angles(angles: ArrayLike, n_views: int) -> np.ndarray:
    """Return one finite angle a view, in [0°, 360°)."""
    degrees = np.asarray(angles, float)
    if degrees.shape != (n_views,):
        raise ValueError(f"there are {n_views} views, but the angles have shape {degrees.shape}")
    if not np.isfinite(degrees).all():
        raise ValueError("the angles contain NaN or infinity")
    return on_circle(degrees)


def refuse_false_degrees(label: object, angles: np.ndarray, vertices: np.ndarray) -> None:
    """Raise if one object's sorted, distinct angles look like radians, or count its views."""
    halves = np.allclose(2 * angles, np.round(2 * angles))
    if len(angles) > 1 and not halves and angle_error(angles, 0).max() <= TURN_IN_RADIANS:
        raise ValueError(
            f"the angles of {label} all lie within {TURN_IN_RADIANS} of 0, so they look like "
            "radians; give degrees (np.degrees converts them), over more of a turn than that"
        )
    # In a true sweep by steps of 1°, the views change little at a time and do not come back.
    if len(angles) > 3 and np.median(np.diff(angles)) == 1 and np.ptp(angles) < 350:
        steps = np.linalg.norm(np.diff(vertices, axis=0), axis=1)
        from_first = np.linalg.norm(vertices - vertices[0], axis=1)
        coarse = np.median(steps) > ONE_DEGREE * np.linalg.norm(vertices[0])
        returning = from_first[-1] < 0.75 * from_first.max()
        if from_first[-1] < 1.5 * steps.max() and (coarse or returning):
            raise ValueError(
                f"the angles of {label} run from {angles[0]:g} to {angles[-1]:g} while its views "
                "come full circle, so they seem to count the views; give degrees, or no angles "
                "for one even turn"
            )
