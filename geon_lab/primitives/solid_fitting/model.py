"""One formula for the surface of every primitive, and what follows from it."""

from typing import NamedTuple

import numpy as np

from geon_lab.geometry.solids import rotation_from_axis
from geon_lab.primitives.solid_fitting.kernels import kernel

LOW, HIGH = 0, 1  # the two ends of an axis: the rows of `Model.bounds`
GAP_PRECISION = 1e-3  # metres

frame_about = kernel(rotation_from_axis)


class Model(NamedTuple):
    """A convex solid: the points that lie between its flat faces and inside its round side.

    With (x, y, z) measured along its axes from its origin, the round side is

        √(x² + y² + bulge · z²) ≤ radius − taper · z

    Attributes
    ----------
    axes : ndarray, shape (3, 3)
        Its axes, as columns.
    origin : ndarray, shape (3,)
    bounds : ndarray, shape (2, 3)
        The `LOW` and `HIGH` end of each axis. An infinite bound leaves that side open.
    radius : float
        Infinite for a box, which has no round side.
    taper : float
        Not 0 only for a cone.
    bulge : float
        1 for a sphere, and otherwise 0.
    """

    axes: np.ndarray
    origin: np.ndarray
    bounds: np.ndarray
    radius: float = np.inf
    taper: float = 0.0
    bulge: float = 0.0

    @property
    def lengths(self) -> np.ndarray:
        """From end to end of each axis."""
        return self.bounds[HIGH] - self.bounds[LOW]

    @property
    def center(self) -> np.ndarray:
        """The middle of a closed model's bounds."""
        return self.origin + self.axes @ (self.bounds[LOW] + self.bounds[HIGH]) / 2

    def local(self, points: np.ndarray) -> np.ndarray:
        """Express camera-frame points along the model's axes."""
        return (points - self.origin) @ self.axes

    def outward(self, end: int, axis: int) -> np.ndarray:
        """Return the camera-frame direction in which one end of an axis faces."""
        return self.axes[:, axis] * (1 if end == HIGH else -1)

    def moved_out(self, end: int, axis: int, reach: float) -> "Model":
        """Return the model with one bound moved outwards by ``reach`` metres."""
        bounds = self.bounds.copy()
        bounds[end, axis] += reach if end == HIGH else -reach
        return self._replace(bounds=bounds)


@kernel
def open_bounds() -> np.ndarray:
    """Return the bounds of a model that has no flat faces yet."""
    return np.array([[-np.inf, -np.inf, -np.inf], [np.inf, np.inf, np.inf]])


@kernel
def nearest_faces(model: Model, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each point's signed distance (negative inside), local place and nearest face.

    A convex solid is the intersection of its faces' insides, so the distance is the largest of the
    faces' own. A face is given as its outward normal in local terms, and then 1 if it is round.
    """
    axes, origin, bounds, radius, taper, bulge = model
    found, places = np.full(len(points), -np.inf), np.zeros((len(points), 3))
    faces, cosine = np.zeros((len(points), 4)), 1 / np.sqrt(1 + taper * taper)
    for i in range(len(points)):
        for k in range(3):
            for j in range(3):
                places[i, k] += (points[i, j] - origin[j]) * axes[j, k]
        nearest, sign = 0, 0.0
        for k in range(3 if np.isinf(radius) else 0 if bulge else 1):
            axis = 2 - k  # a round solid is flat only across its third axis, and a sphere nowhere
            below, above = bounds[LOW, axis] - places[i, axis], places[i, axis] - bounds[HIGH, axis]
            if max(below, above) > found[i]:
                found[i], nearest, sign = max(below, above), axis, 1.0 if above > below else -1.0
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        reach = np.sqrt(x * x + y * y + bulge * z * z) + 1e-12
        side = (reach - radius + taper * z) * cosine
        if side > found[i]:
            found[i], faces[i, 0], faces[i, 1] = side, x / reach * cosine, y / reach * cosine
            faces[i, 2], faces[i, 3] = (taper + bulge * z / reach) * cosine, 1.0
        else:
            faces[i, nearest] = sign
    return found, places, faces


def residuals(model: Model, points: np.ndarray) -> np.ndarray:
    """Return how far outside the surface each camera-frame point lies, in metres."""
    return nearest_faces(model, points)[0]


@kernel
def farthest(model: Model, direction: np.ndarray) -> np.ndarray:
    """Return the point of a closed solid that is farthest along a unit vector."""
    along = direction @ model.axes
    point = np.where(along > 0, model.bounds[HIGH], model.bounds[LOW])
    if model.bulge:
        point = model.radius * along
    elif np.isfinite(model.radius):
        sideways = np.hypot(along[0], along[1]) + 1e-12
        point[2] = model.bounds[HIGH if along[2] > model.taper * sideways else LOW, 2]
        for k in range(2):
            point[k] = (model.radius - model.taper * point[2]) * along[k] / sideways
    return model.origin + model.axes @ point


def extent(model: Model, direction: np.ndarray) -> tuple[float, float]:
    """Return the least and greatest coordinate of a closed solid along a unit vector."""
    return farthest(model, -direction) @ direction, farthest(model, direction) @ direction


@kernel
def gap_between(a: Model, b: Model) -> float:
    """Return the distance between two closed solids, by Gilbert's method; 0 if they overlap."""
    direction = np.array([0.0, 0.0, 1.0])
    between, gap = farthest(a, direction) - farthest(b, direction), 0.0
    for _ in range(60):
        length = np.sqrt(between @ between)
        if length < gap + GAP_PRECISION:
            break
        direction = between / length
        closest = farthest(a, -direction) - farthest(b, direction)
        gap = max(gap, closest @ direction)  # a plane this thick fits between them
        step = closest - between
        between += min(max(-(between @ step) / (step @ step), 0.0), 1.0) * step
    return gap
