"""Poses: 4×4 matrices that take points from a camera's frame to the world's, in metres."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from geon_lab.errors import InputError

ROUNDING = 0.01  # by which a rotation that was written with few digits may fail to be one


def checked_pose(pose: ArrayLike) -> np.ndarray:
    """Return a copy of a user's pose whose rotation is exact, or refuse it."""
    try:
        matrix = np.array(pose, dtype=float, order="C")
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise InputError("a pose is a 4×4 matrix of finite numbers, from camera to world")
    if not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-6):
        raise InputError("a pose's last row is 0, 0, 0, 1; is this one transposed?")
    left, stretches, right = np.linalg.svd(matrix[:3, :3])
    if np.abs(stretches - 1).max() > ROUNDING or np.linalg.det(left @ right) < 0:
        raise InputError("a pose turns and shifts, but this one stretches or mirrors")
    matrix[:3, :3], matrix[3] = left @ right, [0, 0, 0, 1]
    return matrix


def pose_from(rotation: np.ndarray, shift: ArrayLike) -> np.ndarray:
    """Return the pose that turns and then shifts."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, shift
    return pose


def nudged(pose: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Turn a camera about itself by a rotation vector, ``step[:3]``, and shift it by the rest."""
    turn = Rotation.from_rotvec(step[:3]).as_matrix()
    return pose_from(turn @ pose[:3, :3], pose[:3, 3] + step[3:])


def transformed(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Take points, (..., 3), from a camera's frame to the world's."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def pose_errors(pose: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """Return the metres between two cameras, and the degrees by which they differ."""
    cosine = (np.sum(pose[:3, :3] * other[:3, :3]) - 1) / 2  # trace(RᵀR') = 1 + 2 cos θ
    degrees = np.degrees(np.arccos(np.clip(cosine, -1, 1)))
    return float(np.linalg.norm(pose[:3, 3] - other[:3, 3])), float(degrees)
