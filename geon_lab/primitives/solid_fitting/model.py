"""One formula for the surface of every primitive, and how it is moved onto points."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from geon_lab.geometry.poses import transformed
from geon_lab.geometry.solids import rotation_from_axis
from geon_lab.primitives.solid_fitting.kernels import kernel, solve

LOW, HIGH = 0, 1  # the two ends of an axis: the rows of `Model.bounds`
GAP_PRECISION = 1e-3  # metres

frame_about = kernel(rotation_from_axis)

# Damping holds still the unknowns that the points say nothing about. They are a shift (3), a turn
# (3), the radius, the taper and a stretch (3); a turn moves a point only by its lever, some 5 cm.
FREE = np.array([0.02, 0.02, 0.02, 5e-5, 5e-5, 5e-5, 0.02, 2e-4, 0.02, 0.02, 0.02])
UPRIGHT = np.where(np.isin(np.arange(len(FREE)), [3, 4]), 1e9, FREE)  # the third axis may not tilt
SHIFTING = np.where(np.arange(len(FREE)) < 3, FREE, 1e9)
GRAZING = 0.2  # the cosine below which a ray may miss the solid altogether
STEPS = 6  # Gauss-Newton has all but stopped by then


class Model(NamedTuple):
    """A convex solid: the points that lie between its flat faces and inside its round side.

    With (x, y, z) measured along its axes from its origin, the round side is

        √(x² + y² + bulge · z²) ≤ radius − taper · z
    """

    axes: np.ndarray  # (3, 3), as columns
    origin: np.ndarray
    bounds: np.ndarray  # (2, 3): the LOW and HIGH end of each axis; infinite leaves that side open
    radius: float = np.inf  # a box has no round side
    taper: float = 0.0  # not 0 only for a cone
    bulge: float = 0.0  # 1 for a sphere

    @property
    def lengths(self) -> np.ndarray:
        """From end to end of each axis."""
        return self.bounds[HIGH] - self.bounds[LOW]

    @property
    def center(self) -> np.ndarray:
        """The middle of a closed model's bounds."""
        return self.origin + self.axes @ (self.bounds[LOW] + self.bounds[HIGH]) / 2

    def local(self, points: np.ndarray) -> np.ndarray:
        """Express points along the model's axes."""
        return (points - self.origin) @ self.axes

    def outward(self, end: int, axis: int) -> np.ndarray:
        """Return the direction in which one end of an axis faces."""
        return self.axes[:, axis] * (1 if end == HIGH else -1)

    def moved(self, pose: np.ndarray) -> "Model":
        """Take the model from a camera's frame to the world's."""
        return Model(pose[:3, :3] @ self.axes, transformed(self.origin, pose), *self[2:])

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
    found, places = np.empty(len(points)), np.empty((len(points), 3))
    faces = np.zeros((len(points), 4))
    (a, b, c), (d, e, f), (g, h, j) = axes  # as plain numbers, they stay in the processor
    (low_x, low_y, low_z), (high_x, high_y, high_z) = bounds
    (ox, oy, oz), cosine, is_round = origin, 1 / np.sqrt(1 + taper * taper), not np.isinf(radius)
    for i in range(len(points)):
        u, v, w = points[i, 0] - ox, points[i, 1] - oy, points[i, 2] - oz
        x, y, z = u * a + v * d + w * g, u * b + v * e + w * h, u * c + v * f + w * j
        places[i, 0], places[i, 1], places[i, 2] = x, y, z
        off_x, off_y = max(low_x - x, x - high_x), max(low_y - y, y - high_y)
        off_z = -np.inf if bulge else max(low_z - z, z - high_z)  # a sphere is flat nowhere
        if is_round:
            reach = np.sqrt(x * x + y * y + bulge * z * z) + 1e-12
            off_side, unit = (reach - radius + taper * z) * cosine, cosine / reach
            if off_side > off_z:
                found[i], faces[i, 0], faces[i, 1] = off_side, x * unit, y * unit
                faces[i, 2], faces[i, 3] = taper * cosine + bulge * z * unit, 1.0
                continue
        if is_round or off_z >= max(off_x, off_y):
            found[i], faces[i, 2] = off_z, 1.0 if z - high_z > low_z - z else -1.0
        elif off_y >= off_x:
            found[i], faces[i, 1] = off_y, 1.0 if y - high_y > low_y - y else -1.0
        else:
            found[i], faces[i, 0] = off_x, 1.0 if x - high_x > low_x - x else -1.0
    return found, places, faces


def residuals(model: Model, points: np.ndarray) -> np.ndarray:
    """Return how far outside the surface each point lies, in metres."""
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


def near_pairs(some: Sequence[Model], others: Sequence[Model], margin: float) -> np.ndarray:
    """Say which pairs of closed models may be within ``margin``, from the balls round them."""
    a, b = (
        np.array([[*m.center, math.hypot(*m.lengths) / 2] for m in models]).reshape(-1, 4)
        for models in (some, others)
    )
    return cdist(a[:, :3], b[:, :3]) < a[:, 3:] + b[:, 3] + margin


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


@kernel
def refine(model: Model, points: np.ndarray, tolerance: float, damping: np.ndarray) -> Model:
    """Return the model after a few damped Gauss-Newton steps on its residuals."""
    axes, origin, bounds, radius, taper, bulge = model
    axes, origin, bounds = axes.copy(), origin.copy(), bounds.copy()
    # Only two opposite faces can be stretched apart.
    count = len(damping) if np.isfinite(bounds[HIGH] - bounds[LOW]).any() else len(damping) - 3
    rows = np.empty((len(damping) + 1, len(points)))
    for step in range(STEPS):
        scale = tolerance * (0.5 + 2.0 * 0.5**step)  # forgiving at first, then strict
        cosine = 1 / np.sqrt(1 + taper**2)
        found, places, faces = nearest_faces(
            Model(axes, origin, bounds, radius, taper, bulge), points
        )
        for i, d in enumerate(found):
            x, y, z = places[i, 0], places[i, 1], places[i, 2]
            nx, ny, nz, widen = faces[i, 0], faces[i, 1], faces[i, 2], faces[i, 3] * cosine
            # How fast the surface gains on the point: n for a shift, p × n for a turn.
            tx, ty, tz = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx
            steepen, flat = widen * (d * nz - z) if taper else 0.0, 1 - faces[i, 3]
            row = (nx, ny, nz, tx, ty, tz, widen, steepen, flat * nx**2, flat * ny**2, flat * nz**2)
            root_weight = scale**2 / (scale**2 + d * d)  # Geman and McClure's
            rows[0, i] = root_weight * d
            for j in range(len(row)):
                rows[1 + j, i] = root_weight * row[j]
        products = rows[1 : count + 1] @ rows[: count + 1].T  # JᵀWd in the first column, then JᵀWJ
        for j in range(count):
            products[j, j + 1] += damping[j]
        change = solve(products[:, 1:], products[:, :1])
        for k, stretch in enumerate(change[8:, 0]):
            bounds[LOW, k], bounds[HIGH, k] = bounds[LOW, k] - stretch, bounds[HIGH, k] + stretch
        for j in range(3):
            for k in range(3):
                origin[k] += change[j, 0] * axes[k, j]
            turn_axes(axes, (j + 1) % 3, (j + 2) % 3, change[3 + j, 0])
        radius, taper = radius + change[6, 0], taper + change[7, 0]
    return Model(axes, origin, bounds, radius, taper, bulge)


@kernel
def noise_along_normals(model: Model, points: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """Move each point to where its ray meets the solid, plus its error along the normal there.

    Noise acts along the rays. Taking it as square to a curved surface would shrink every radius.
    """
    hits, moved, rays = points.copy(), points.copy(), points - eye
    lengths, shares = (
        np.sqrt(rays[:, 0] ** 2 + rays[:, 1] ** 2 + rays[:, 2] ** 2),
        np.zeros(len(rays)),
    )
    for _ in range(2):  # Newton's method along each ray
        found, _places, faces = nearest_faces(model, hits)
        normals = np.ascontiguousarray(faces[:, :3]) @ model.axes.T
        for i in range(len(points)):
            approach = 0.0  # n · ray, which is negative on a face that the camera sees
            for k in range(3):
                approach += normals[i, k] * rays[i, k]
            if approach < -GRAZING * lengths[i]:
                shares[i] += found[i] / approach  # of the ray, by which the point overshoots
                for k in range(3):
                    hits[i, k] = points[i, k] - shares[i] * rays[i, k]
                    moved[i, k] = hits[i, k] + shares[i] * approach * normals[i, k]
    return moved


@kernel
def turn_axes(axes: np.ndarray, a: int, b: int, angle: float) -> None:
    """Turn axis ``a`` towards axis ``b``, in place."""
    cosine, sine = np.cos(angle), np.sin(angle)
    for k in range(3):
        first, second = axes[k, a], axes[k, b]
        axes[k, a], axes[k, b] = cosine * first + sine * second, cosine * second - sine * first
