"""Random numbers and turns that the scene generators share."""

import numpy as np
from scipy.spatial.transform import Rotation


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    """Draw a positive number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def turn(tilt: float = 0.0, yaw: float = 0.0) -> np.ndarray:
    """Return the rotation that tilts about x and then turns about z, in radians."""
    cos_t, sin_t, cos_y, sin_y = np.cos(tilt), np.sin(tilt), np.cos(yaw), np.sin(yaw)
    about_z = np.array([[cos_y, -sin_y, 0], [sin_y, cos_y, 0], [0, 0, 1]])
    return about_z @ [[1, 0, 0], [0, cos_t, -sin_t], [0, sin_t, cos_t]]


def any_turn(rng: np.random.Generator) -> np.ndarray:
    """Draw a rotation, all being equally likely."""
    return Rotation.random(rng=rng).as_matrix()
