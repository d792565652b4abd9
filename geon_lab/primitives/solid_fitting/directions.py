"""What the normals of a region say about the way that its solid lies."""

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel
from geon_lab.primitives.solid_fitting.model import HIGH, LOW, Model

TRIALS = 32  # candidate directions, each from a few of the normals
ALIGNED = float(np.cos(np.radians(20)))  # normals this close to a direction point along it
SIDEWAYS = float(np.sin(np.radians(27)))  # normals this close to a plane lie in it
FEWEST_ON_FACE = 4  # points of a sample; fewer may be noise
FACE_THICKNESS = 0.005  # metres


@kernel
def flattest(normals: np.ndarray) -> np.ndarray:
    """Return the direction that most normals share."""
    best, most = normals[0].copy(), 0.0
    for trial, cosines in enumerate(normals[:TRIALS] @ normals.T):
        votes = 0.0
        for cosine in cosines:
            votes += max(cosine - ALIGNED, 0.0) ** 2
        if votes > most:
            best, most = normals[trial].copy(), votes
    for _ in range(2):  # move to the mean of those near it
        for i, cosine in enumerate(normals @ best):
            for k in range(3):
                best[k] += normals[i, k] * (cosine > ALIGNED)
        best /= np.sqrt(best @ best)
    return best


@kernel
def side_axis(normals: np.ndarray, tapered: bool) -> np.ndarray:
    """Return the axis with which most normals make one angle: 90°, unless the side tapers."""
    best, most, count = normals[0].copy(), 0.0, len(normals)
    for trial in range(TRIALS):
        # Three normals of a cone end on a circle about its axis; for a cylinder, two and 0 do.
        third = normals[(trial + 2 * TRIALS) % count] * tapered
        axis = np.cross(normals[trial % count] - third, normals[(trial + TRIALS) % count] - third)
        axis /= np.sqrt(axis @ axis) * (-1 if third @ axis < 0 else 1)
        sine, votes = third @ axis, 0.0
        for along in normals @ axis:
            on_side = 1 - ((along - sine) / (SIDEWAYS / 2)) ** 2
            on_end = ((-along if tapered else abs(along)) - ALIGNED) / (1 - ALIGNED)
            votes += max(on_side, on_end, 0.0)
        if votes > most and sine < 1 - SIDEWAYS / 3:
            best, most = axis, votes
    return best


@kernel
def add_near_face(model: Model, axis: int, points: np.ndarray, normals: np.ndarray) -> None:
    """Close the end of an axis that faces the camera, at the level of the points that face it."""
    direction = model.axes[:, axis].copy()
    zero = direction @ model.origin
    sign = -1 if zero > 0 else 1
    levels, most = (points @ direction)[sign * (normals @ direction) > ALIGNED] - zero, 0.0
    for trial in levels[: TRIALS if len(levels) >= FEWEST_ON_FACE else 0]:
        votes = 0.0
        for level in levels:
            votes += max(FACE_THICKNESS - abs(level - trial), 0.0)
        if votes > most:
            model.bounds[HIGH if sign > 0 else LOW, axis], most = trial, votes
