"""All that is particular to each shape: above all, the first guesses from which it is fitted.

A new shape needs a solid, its starts, and an entry in `FITTED`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.geometry.solids import Box, Cone, Cylinder, Solid, Sphere
from geon_lab.primitives.solid_fitting.kernels import kernel, solve
from geon_lab.primitives.solid_fitting.model import (
    HIGH,
    LOW,
    Model,
    frame_about,
    open_bounds,
    turn_axes,
)

SIDE_SHARE = 0.25  # of the points: with fewer on the sides, the outline tells more
TURNS = np.radians(np.arange(0, 180, 3))  # at which a rectangle is tried round an outline
COMPASS = np.array([np.cos(TURNS), np.sin(TURNS)])
STEEPEST = 0.9  # the sine of a cone's half angle; anything flatter is taken for a lid
USUAL_TAPER, LEAST_TAPER = 0.45, 0.15  # metres of radius lost in a metre of height

TRIALS = 32  # candidate directions, each from a few of the normals
ALIGNED = float(np.cos(np.radians(20)))  # normals this close to a direction point along it
SIDEWAYS = float(np.sin(np.radians(27)))  # normals this close to a plane lie in it
FEWEST_ON_FACE = 4  # points of a sample; fewer may be noise
FACE_THICKNESS = 0.005  # metres


class Shape(NamedTuple):
    """What the fitter must know about a shape. A start has only the faces that the normals show."""

    starts: Callable[[np.ndarray, np.ndarray], Iterator[Model]]  # from points and normals
    standing: Callable[[np.ndarray, np.ndarray, np.ndarray], Model] | None  # the same, given up
    flat_ends: tuple[tuple[int, int], ...]  # (end, axis) of the sides that may have to be inferred
    sizes: Callable[[Model], dict[str, int]]  # the axis along which each size is measured
    solid: Callable[[Model], Solid]


def bounding_box(points: np.ndarray) -> Model:
    """Return the box round some points that lies along their principal axes."""
    middle, axes = points.mean(axis=0), principal_axes(points).T.copy()
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    along = (points - middle) @ axes
    return Model(axes, middle, np.array([along.min(axis=0), along.max(axis=0)]))


def _box_starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    yield _box_about(points, normals, flattest(normals))


@kernel
def _box_about(points: np.ndarray, normals: np.ndarray, axis: np.ndarray) -> Model:
    """Turn about one face's normal to suit the other faces or, failing those, the outline."""
    axes = frame_about(axis)
    sides = normals[np.abs(normals @ axis) < SIDEWAYS] @ axes
    if len(sides) > SIDE_SHARE * len(points):
        # Side faces lie 90° apart, so four times their bearing is the same for all of them.
        bearings = sides[:, 0] + 1j * sides[:, 1]
        turn = np.angle(np.sum((bearings * bearings) ** 2)) / 4
    else:
        along = COMPASS.T @ np.ascontiguousarray((points @ axes).T[:2])
        widths, half = np.array([row.max() - row.min() for row in along]), len(TURNS) // 2
        turn = TURNS[(widths[:half] * widths[half:]).argmin()]  # the smallest rectangle
    turn_axes(axes, 0, 1, turn)
    model = Model(axes, points.sum(axis=0) / len(points), open_bounds(), np.inf, 0.0, 0.0)
    for k in range(3):
        add_faces(model, k, points, normals)
    return model


def _cone_starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    about = partial(revolved, points, normals, tapered=True)
    yield about(side_axis(normals, tapered=True))
    yield about(-flattest(normals))  # its base faces away from its axis
    # Every tangent plane passes through the apex, and the rays from there end on a circle.
    apex = np.linalg.lstsq(normals, np.sum(normals * points, axis=1))[0]
    rays = apex - points
    axis = principal_axes(rays / (np.linalg.norm(rays, axis=1, keepdims=True) + 1e-9))[0]
    yield about(axis if axis @ rays.sum(axis=0) > 0 else -axis)


def _cone(model: Model) -> Cone:
    base_radius = float(model.radius - model.taper * model.bounds[LOW, 2])
    return Cone(model.center, base_radius, float(model.lengths[2]), model.axes[:, 2].copy())


def _cylinder_starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    about = partial(revolved, points, normals, tapered=False)
    yield about(side_axis(normals, tapered=False))
    yield about(flattest(normals))  # little but its lid is in view
    yield about(principal_axes(points)[2])  # it is long and thin


def _sphere_starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    # p = center + radius · n, by least squares
    p, n = points.mean(axis=0), normals.mean(axis=0)
    radius = float(np.sum((points - p) * (normals - n)) / (np.sum((normals - n) ** 2) + 1e-9))
    yield Model(np.eye(3), p - radius * n, open_bounds(), radius, bulge=1.0)


@kernel
def revolved(points: np.ndarray, normals: np.ndarray, axis: np.ndarray, tapered: bool) -> Model:
    """Return a cone or a cylinder about ``axis`` that lies near the points."""
    axes, middle, along = frame_about(axis), points.sum(axis=0) / len(points), normals @ axis
    x, y, z = axes.T @ (points - middle).T
    is_side = (along > -SIDEWAYS) & (along < (STEEPEST if tapered else SIDEWAYS))
    a, b = (x.min() + x.max()) / 2, (y.min() + y.max()) / 2
    radius, taper = max(x.max() - a, y.max() - b), USUAL_TAPER
    if is_side.sum() > SIDE_SHARE * len(points):
        # x² + y² = 2 (a x + b y) + c + d z + e z² is a circle about (a, b) at every height. It
        # needs no normals, so it also suits the far wall of a cup, which is seen from inside.
        x, y, z = x[is_side], y[is_side], z[is_side]
        terms = np.vstack(
            (2 * x, 2 * y, np.ones(len(z)), z * tapered, z * z * tapered, x * x + y * y)
        )
        products = terms @ terms.T + 1e-12 * np.eye(6)
        a, b = solve(products[:5, :5], products[:5, 5:])[:2, 0]
        radii, heights = np.hypot(x - a, y - b), z - z.mean()
        taper = max(-(radii @ heights) / (heights @ heights + 1e-12), LEAST_TAPER)
        radius = radii.mean() + tapered * taper * z.mean()
    origin = middle + a * axes[:, 0] + b * axes[:, 1]
    model = Model(axes, origin, open_bounds(), radius, taper * tapered, 0.0)
    add_faces(model, 2, points, normals)
    return model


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
    first, second = np.empty(3), np.empty(3)
    for trial in range(TRIALS):
        # Three normals of a cone end on a circle about its axis; for a cylinder, two and 0 do.
        i, j, k = trial % count, (trial + TRIALS) % count, (trial + 2 * TRIALS) % count
        for n in range(3):
            first[n] = normals[i, n] - tapered * normals[k, n]
            second[n] = normals[j, n] - tapered * normals[k, n]
        axis = np.cross(first, second)
        axis /= np.sqrt(axis @ axis)
        sine, votes = tapered * (normals[k] @ axis), 0.0
        if sine < 0:
            axis, sine = -axis, -sine
        for n in range(count):
            along = normals[n, 0] * axis[0] + normals[n, 1] * axis[1] + normals[n, 2] * axis[2]
            on_side = 1 - ((along - sine) * (2 / SIDEWAYS)) ** 2
            on_end = ((-along if tapered else abs(along)) - ALIGNED) * (1 / (1 - ALIGNED))
            votes += max(on_side, on_end, 0.0)
        if votes > most and sine < 1 - SIDEWAYS / 3:
            best, most = axis, votes
    return best


@kernel
def add_faces(model: Model, axis: int, points: np.ndarray, normals: np.ndarray) -> None:
    """Close each end of an axis that was seen, at the level of the points that face that way."""
    direction, bounds, most = model.axes[:, axis].copy(), model.bounds, np.zeros(2)
    heights, facing = points @ direction - direction @ model.origin, normals @ direction
    for end, sign in (LOW, -1), (HIGH, 1):
        levels, bounds[end, axis] = heights[sign * facing > ALIGNED], sign * np.inf
        for trial in levels[: TRIALS if len(levels) >= FEWEST_ON_FACE else 0]:
            votes = 0.0
            for level in levels:
                votes += max(FACE_THICKNESS - abs(level - trial), 0.0)
            if votes > most[end]:
                bounds[end, axis], most[end] = trial, votes
    if bounds[LOW, axis] >= bounds[HIGH, axis]:  # faces that look at each other are no solid's
        weaker = most.argmin()
        bounds[weaker, axis] = np.inf if weaker == HIGH else -np.inf
    if model.taper:
        bounds[HIGH, axis] = np.inf  # a cone ends in its apex


FITTED = {
    "box": Shape(
        starts=_box_starts,
        standing=_box_about,
        flat_ends=tuple(product((LOW, HIGH), range(3))),
        sizes=lambda model: {
            f"edge_{n}": k for n, k in enumerate(np.argsort(-model.lengths), start=1)
        },
        solid=lambda model: Box(model.center, model.lengths, model.axes),
    ),
    "cone": Shape(
        starts=_cone_starts,
        standing=partial(revolved, tapered=True),
        flat_ends=((LOW, 2),),
        sizes=lambda _: {"radius": 0, "height": 2},
        solid=_cone,
    ),
    "cylinder": Shape(
        starts=_cylinder_starts,
        standing=partial(revolved, tapered=False),
        flat_ends=((LOW, 2), (HIGH, 2)),
        sizes=lambda _: {"radius": 0, "height": 2},
        solid=lambda m: Cylinder(m.center, m.radius, float(m.lengths[2]), m.axes[:, 2].copy()),
    ),
    "sphere": Shape(
        starts=_sphere_starts,
        standing=None,
        flat_ends=(),
        sizes=lambda _: {"radius": 0},
        solid=lambda model: Sphere(model.origin, model.radius),
    ),
}
