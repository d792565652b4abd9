"""First guesses at a primitive, from points and their normals.

A guess has only the flat faces that the normals show. Its other sides are left open.
"""

from collections.abc import Iterator

import numpy as np

from geon_lab.primitives.solid_fitting.distance import (
    BOX,
    CONE,
    CYLINDER,
    HIGH,
    LOW,
    SPHERE,
    open_model,
)
from geon_lab.primitives.solid_fitting.kernels import kernel, solve

TRIALS = 40  # candidate directions, each from a few of the normals
ALIGNED = 0.94  # cos 20°: normals this close to a direction count as pointing along it


def guesses(kind: int, points: np.ndarray, normals: np.ndarray) -> Iterator[np.ndarray]:
    """Yield models from which to start fitting one kind of primitive, the likeliest first."""
    if kind == SPHERE:
        yield _sphere(points, normals)
    elif kind == BOX:
        yield _box(points, normals)
    else:
        yield _revolved(kind, points, normals, _side_axis(normals, kind == CONE))
        lid = flattest(normals)
        yield _revolved(kind, points, normals, -lid)  # a cone's base faces away from its axis
        length = principal_axes(points)[2]
        if kind == CYLINDER:
            yield _revolved(kind, points, normals, length)
            return
        for slant in (length, -length, _side_axis(normals, False), -_side_axis(normals, False)):
            # What is long in a cone's image is its slant, which leans in towards the axis.
            axis = slant + 0.4 * normals.mean(axis=0)
            yield _revolved(kind, points, normals, axis / np.linalg.norm(axis))


def principal_axes(points: np.ndarray) -> np.ndarray:
    """Return the directions in which points spread, as rows, from least to most."""
    offsets = points - points.mean(axis=0)
    return np.linalg.eigh(offsets.T @ offsets)[1].T.copy()


def plane(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return the plane on which most points lie, as a box whose third axis is its normal."""
    normal = flattest(normals)
    model = open_model(BOX, _frame(normal), points[np.argmax(normals @ normal)], 0.0, 0.0)
    _add_face(model, 2, 1.0, points, normals, 0)
    return model


@kernel
def flattest(normals: np.ndarray) -> np.ndarray:
    """Return the direction that most normals share."""
    best, most = 0, 0.0
    for trial in range(min(TRIALS, len(normals))):
        votes = 0.0
        for i in range(len(normals)):
            votes += max(_dot(normals[i], normals[trial]) - 0.97, 0.0)
        if votes > most:
            best, most = trial, votes
    return _mean_near(normals, _mean_near(normals, normals[best]))


@kernel
def _sphere(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Solve p = center + radius · n by least squares."""
    p, n = _mean(points), _mean(normals)
    together, alone = 0.0, 1e-9
    for i in range(len(points)):
        for k in range(3):
            together += (points[i, k] - p[k]) * (normals[i, k] - n[k])
            alone += (normals[i, k] - n[k]) ** 2
    return open_model(SPHERE, np.eye(3), p - together / alone * n, together / alone, 0.0)


@kernel
def _box(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Take the largest face, and turn about its normal to suit the other faces or the outline."""
    axes = _frame(flattest(normals))
    # Side faces lie 90° apart, so four times their bearing is the same for all of them.
    bearings, sides = 0j, 0
    for normal in normals:
        if abs(_dot(normal, axes[2])) < 0.45:
            bearings += complex(_dot(normal, axes[0]), _dot(normal, axes[1])) ** 4
            sides += 1
    turn = float(np.angle(bearings)) / 4
    if sides < 0.15 * len(points):
        turn = _tightest_turn(points, axes)
    x, y = axes[0].copy(), axes[1].copy()
    for k in range(3):
        axes[0, k] = np.cos(turn) * x[k] + np.sin(turn) * y[k]
        axes[1, k] = np.cos(turn) * y[k] - np.sin(turn) * x[k]
    model = open_model(BOX, axes, _mean(points), 0.0, 0.0)
    for k in range(3):
        sign = -np.sign(_dot(axes[k], model[3]))
        _add_face(model, k, sign, points, normals, 0 if k == 2 else 3)
    return model


@kernel
def _tightest_turn(points: np.ndarray, axes: np.ndarray) -> float:
    """Return the turn about the third axis that gives the smallest bounding rectangle."""
    best, step = 0.0, np.pi / 16
    for _ in range(2):  # coarse, then fine
        around, least = best, np.inf
        for k in range(-4, 4):
            left, right = _extent(points, axes, around + k * step)
            bottom, top = _extent(points, axes, around + k * step + np.pi / 2)
            if (right - left) * (top - bottom) < least:
                best, least = around + k * step, (right - left) * (top - bottom)
        step /= 6
    return best


@kernel
def _side_axis(normals: np.ndarray, tapered: bool) -> np.ndarray:
    """Find the axis with which most normals make one angle: 90°, unless the side tapers."""
    count = len(normals)
    best, most, u, v = normals[0].copy(), -1.0, np.empty(3), np.empty(3)
    for trial in range(TRIALS):
        a, b = normals[trial % count], normals[(7 * trial + 3) % count]
        c = normals[(13 * trial + 8) % count]
        for k in range(3):  # three normals of a cone end on a circle about its axis
            u[k], v[k] = a[k] - tapered * c[k], b[k] - tapered * c[k]
        axis = _unit_cross(u, v)
        sine = _dot(a, axis)
        if sine < 0:
            axis, sine = -axis, -sine
        votes = 0.0
        for i in range(count):
            along = _dot(normals[i], axis)
            end = -along if tapered else abs(along)
            votes += max(1 - ((along - sine) / 0.2) ** 2, (end - ALIGNED) / (1 - ALIGNED), 0.0)
        if votes > most and sine < 0.85:
            best, most = axis, votes
    return best


@kernel
def _revolved(kind: int, points: np.ndarray, normals: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Fit a cone or a cylinder about a given direction."""
    axes, middle = _frame(axis), _mean(points)
    # On the side, (x, y) = center + (radius − taper · z) · (the normal's direction in that plane).
    normal, right, row, sides = np.eye(4) * 1e-6, np.zeros((4, 1)), np.zeros(4), 0
    for i in range(len(points)):
        along = _dot(normals[i], axis)
        if -0.45 < along < (0.9 if kind == CONE else 0.45):
            sides += 1
            z = _dot(points[i], axis) - _dot(middle, axis)
            for k in range(2):
                outward = _dot(normals[i], axes[k]) / np.sqrt(1 - along**2)
                row[k], row[1 - k], row[2], row[3] = 1, 0, outward, -z * outward * (kind == CONE)
                for a in range(4):
                    right[a, 0] += row[a] * (_dot(points[i], axes[k]) - _dot(middle, axes[k]))
                    for b in range(4):
                        normal[a, b] += row[a] * row[b]
    found = solve(normal, right)
    x, y, radius, taper = found[0, 0], found[1, 0], found[2, 0], found[3, 0]
    if sides < 0.25 * len(points):  # little but an end is in view, so go by its outline
        (x0, x1), (y0, y1) = _extent(points, axes, 0.0), _extent(points, axes, np.pi / 2)
        x, y = (x0 + x1) / 2 - _dot(middle, axes[0]), (y0 + y1) / 2 - _dot(middle, axes[1])
        radius, taper = max(x1 - x0, y1 - y0) / 2, 0.6
    for k in range(3):
        middle[k] += x * axes[0, k] + y * axes[1, k]
    model = open_model(kind, axes, middle, abs(radius), max(taper, 0.15) if kind == CONE else 0.0)
    sign = -np.sign(_dot(axis, middle))
    if kind == CYLINDER or sign < 0:
        _add_face(model, 2, sign, points, normals, 3)
    return model


@kernel
def _add_face(
    model: np.ndarray, k: int, sign: float, points: np.ndarray, normals: np.ndarray, least: int
) -> None:
    """Put a face across axis k at the commonest level of the points that face along it."""
    levels, count = np.empty(len(points)), 0
    for i in range(len(points)):
        if sign * _dot(normals[i], model[k]) > ALIGNED:
            levels[count] = _dot(points[i], model[k]) - _dot(model[3], model[k])
            count += 1
    most = 0.0
    for trial in range(min(count, 16) if count > least else 0):
        votes = 0.0
        for i in range(count):
            votes += max(0.005 - abs(levels[i] - levels[trial]), 0.0)
        if votes > most:
            model[HIGH if sign > 0 else LOW, k], most = levels[trial], votes


@kernel
def _extent(points: np.ndarray, axes: np.ndarray, turn: float) -> tuple[float, float]:
    direction = np.cos(turn) * axes[0] + np.sin(turn) * axes[1]
    low, high = np.inf, -np.inf
    for point in points:
        low, high = min(low, _dot(point, direction)), max(high, _dot(point, direction))
    return low, high


@kernel
def _frame(axis: np.ndarray) -> np.ndarray:
    """Return right-handed axes, as rows, of which the third is the one given."""
    x = _unit_cross(np.eye(3)[0 if abs(axis[0]) < 0.7 else 1], axis)
    y, axes = _unit_cross(axis, x), np.empty((3, 3))
    for k in range(3):
        axes[0, k], axes[1, k], axes[2, k] = x[k], y[k], axis[k]
    return axes


@kernel
def _mean_near(normals: np.ndarray, direction: np.ndarray) -> np.ndarray:
    total = 1e-6 * direction
    for normal in normals:
        if _dot(normal, direction) > ALIGNED:
            for k in range(3):
                total[k] += normal[k]
    return total / np.sqrt(_dot(total, total))


@kernel
def _mean(vectors: np.ndarray) -> np.ndarray:
    total = np.zeros(3)
    for vector in vectors:
        for k in range(3):
            total[k] += vector[k] / len(vectors)
    return total


@kernel
def _unit_cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    length = np.sqrt(x * x + y * y + z * z)
    return np.array([x / length, y / length, z / length] if length else [1.0, 0.0, 0.0])


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
