"""One formula for the surface of all four primitives, and the kernels built on it.

A *model* is a (7, 3) array. It describes the points whose coordinates (x, y, z), along its
``AXES`` and from its ``ORIGIN``, lie between ``LOW`` and ``HIGH`` and inside its ``ROUND`` side:

    sphere     x² + y² + z² ≤ radius²
    cone       √(x² + y²) ≤ radius − taper · z        (a cylinder has no taper)
    box        no round side

An infinite bound leaves that side open, so a table is a box with one face.
"""

import numpy as np

from geon_lab.geometry.solids import Box, Cone, Cylinder, Solid, Sphere
from geon_lab.primitives.solid_fitting.kernels import kernel, solve

AXES, ORIGIN, LOW, HIGH, ROUND = slice(0, 3), 3, 4, 5, 6  # rows
RADIUS, TAPER, KIND = 0, 1, 2  # columns of the row ROUND
BOX, CONE, CYLINDER, SPHERE = range(4)  # kinds, in the order of SHAPES
DAMPING = (0.02, 0.02, 0.02, 5e-5, 5e-5, 5e-5, 0.02, 2e-4)  # of the unknowns of `refine`


@kernel
def open_model(
    kind: int, axes: np.ndarray, origin: np.ndarray, radius: float, taper: float
) -> np.ndarray:
    """Return a model that has no flat faces yet."""
    model = np.empty((7, 3))
    for k in range(3):
        model[0, k], model[1, k], model[2, k] = axes[0, k], axes[1, k], axes[2, k]
        model[ORIGIN, k], model[LOW, k], model[HIGH, k] = origin[k], -np.inf, np.inf
    model[ROUND, RADIUS], model[ROUND, TAPER], model[ROUND, KIND] = radius, taper, kind
    return model


def solid_from_model(model: np.ndarray) -> Solid:
    """Return the solid that a closed model describes."""
    axes, origin, low, high = model[AXES], model[ORIGIN], model[LOW], model[HIGH]
    radius, taper, kind = model[ROUND].tolist()
    if kind == SPHERE:
        return Sphere(origin.copy(), radius)
    if kind == BOX:
        return Box(origin + (low + high) / 2 @ axes, high - low, axes.T.copy())
    bottom, top = float(low[2]), radius / taper if kind == CONE else float(high[2])
    center = origin + (bottom + top) / 2 * axes[2]
    solid = Cone if kind == CONE else Cylinder
    return solid(center, radius - taper * bottom, top - bottom, axes[2].copy())


@kernel
def along_axes(model: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Express a camera-frame direction along the model's axes."""
    return (
        model[0, 0] * x + model[0, 1] * y + model[0, 2] * z,
        model[1, 0] * x + model[1, 1] * y + model[1, 2] * z,
        model[2, 0] * x + model[2, 1] * y + model[2, 2] * z,
    )


@kernel
def local(model: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Express a camera-frame point in the model's frame."""
    return along_axes(model, x - model[ORIGIN, 0], y - model[ORIGIN, 1], z - model[ORIGIN, 2])


@kernel
def nearest_face(model: np.ndarray, x: float, y: float, z: float) -> tuple[float, ...]:
    """Return a local point's signed distance (negative inside) and the outward normal there.

    A convex solid is the intersection of its faces' insides, so the distance is the largest of
    the faces' own. The last value is 1 on the round side and 0 on a flat face.
    """
    radius, taper, kind = model[ROUND, RADIUS], model[ROUND, TAPER], model[ROUND, KIND]
    if kind == SPHERE:
        length = np.sqrt(x * x + y * y + z * z) + 1e-12
        return length - radius, x / length, y / length, z / length, 1.0
    below, above = model[LOW, 2] - z, z - model[HIGH, 2]
    best = (max(below, above), 0.0, 0.0, 1.0 if above > below else -1.0, 0.0)
    if kind == BOX:
        below, above = model[LOW, 0] - x, x - model[HIGH, 0]
        if max(below, above) > best[0]:
            best = (max(below, above), 1.0 if above > below else -1.0, 0.0, 0.0, 0.0)
        below, above = model[LOW, 1] - y, y - model[HIGH, 1]
        if max(below, above) > best[0]:
            best = (max(below, above), 0.0, 1.0 if above > below else -1.0, 0.0, 0.0)
        return best
    rho, cosine = np.sqrt(x * x + y * y) + 1e-12, 1 / np.sqrt(1 + taper * taper)
    side = (rho - radius + taper * z) * cosine
    if side > best[0]:
        best = (side, x * cosine / rho, y * cosine / rho, taper * cosine, 1.0)
    return best


@kernel
def distances(model: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the signed distance of each camera-frame point from the surface."""
    found = np.empty(len(points))
    for i in range(len(points)):
        x, y, z = local(model, points[i, 0], points[i, 1], points[i, 2])
        found[i] = nearest_face(model, x, y, z)[0]
    return found


@kernel
def first_hit(model: np.ndarray, a: float, b: float) -> float:
    """Return the z at which the ray (a, b, 1) enters the solid; infinity if it misses.

    The distance is convex along a ray, so Newton's method never steps past the surface.
    """
    x, y, z = local(model, 0.0, 0.0, 0.0)
    dx, dy, dz = along_axes(model, a, b, 1.0)
    depth = 0.0
    for _ in range(12):
        distance, nx, ny, nz, _ = nearest_face(
            model, x + depth * dx, y + depth * dy, z + depth * dz
        )
        if distance < 1e-4:
            return depth
        approach = -(nx * dx + ny * dy + nz * dz)
        if approach <= 0:
            break
        depth += distance / approach
    return np.inf


@kernel
def noise_along_normals(model: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move each point to where its ray meets the solid, plus its error along the normal there.

    Noise acts along the rays. Taking it as square to a curved surface would shrink every radius.
    """
    moved = points.copy()
    for i in range(len(points)):
        a, b = points[i, 0] / points[i, 2], points[i, 1] / points[i, 2]
        hit = first_hit(model, a, b)
        if 0 < hit < np.inf:
            x, y, z = local(model, a * hit, b * hit, hit)
            _, nx, ny, nz, _ = nearest_face(model, x, y, z)
            u, v, w = along_axes(model, a, b, 1.0)
            error = (points[i, 2] - hit) * (nx * u + ny * v + nz * w)
            for k, ray in enumerate((a, b, 1.0)):
                normal = nx * model[0, k] + ny * model[1, k] + nz * model[2, k]
                moved[i, k] = ray * hit + error * normal
    return moved


@kernel
def refine(model: np.ndarray, points: np.ndarray, tolerance: float, steps: int) -> np.ndarray:
    """Move a model onto the points by damped Gauss-Newton steps that discount far points.

    The eight unknowns are a shift, a turn, the radius and the taper. Damping holds still those
    that a shape does not depend on.
    """
    model = model.copy()
    rows = np.empty((len(points), 9))
    for step in range(steps):
        scale = tolerance * (0.5 + 2.0 * 0.5**step)  # forgiving at first, then strict
        cosine = 1 / np.sqrt(1 + model[ROUND, TAPER] ** 2)
        tapers = 1.0 if model[ROUND, KIND] == CONE else 0.0
        for i in range(len(points)):
            x, y, z = local(model, points[i, 0], points[i, 1], points[i, 2])
            d, nx, ny, nz, is_round = nearest_face(model, x, y, z)
            # How fast the surface gains on the point: n for a shift, p × n for a turn.
            widen = is_round * cosine
            turn = (y * nz - z * ny, z * nx - x * nz, x * ny - y * nx)
            row = (nx, ny, nz, turn[0], turn[1], turn[2], widen, tapers * widen * (d * nz - z), d)
            root_weight = 1 / (1 + (d / scale) ** 2)  # Geman and McClure's
            for j in range(9):
                rows[i, j] = root_weight * row[j]
        products = rows.T @ rows  # JᵀWJ, and JᵀWd in the last column
        normal, right = products[:8, :8], products[:8, 8:]
        for j in range(8):
            normal[j, j] += DAMPING[j]
        change = solve(normal, right)
        for j in range(3):
            for k in range(3):
                model[ORIGIN, k] += change[j, 0] * model[j, k]
            _turn(model, (j + 1) % 3, (j + 2) % 3, change[3 + j, 0])
        model[ROUND, RADIUS] += change[6, 0]
        model[ROUND, TAPER] += change[7, 0]
    return model


@kernel
def skewed(box: np.ndarray, points: np.ndarray, tolerance: float) -> np.ndarray:
    """Let each face of a box tilt by itself. Cartons sag, and sensors bend right angles."""
    result, row = box.copy(), np.empty(3)
    for step in range(4):
        normal, right = np.zeros((3, 3, 3)), np.zeros((3, 3, 1))
        for i in range(len(points)):
            place = local(result, points[i, 0], points[i, 1], points[i, 2])
            face = nearest_face(result, place[0], place[1], place[2])
            k = 0 if face[1] else 1 if face[2] else 2
            weight = 1 / (1 + (face[0] / (tolerance * (4 - step))) ** 2) ** 2
            # The face's points stand off it by offset + slope · (the other two coordinates).
            row[0], row[1], row[2] = 1, place[(k + 1) % 3], place[(k + 2) % 3]
            for a in range(3):
                right[k, a, 0] += weight * row[a] * face[0] * (face[1] + face[2] + face[3])
                for b in range(3):
                    normal[k, a, b] += weight * row[a] * row[b]
        for k in range(3):
            normal[k, 0, 0] += 0.02
            normal[k, 1, 1] += 2e-4
            normal[k, 2, 2] += 2e-4
            change = solve(normal[k], right[k])
            result[LOW, k] += change[0, 0]
            result[HIGH, k] += change[0, 0]
            for j in range(3):
                result[k, j] -= (
                    change[1, 0] * box[(k + 1) % 3, j] + change[2, 0] * box[(k + 2) % 3, j]
                )
    for k in range(3):
        for j in range(3):
            if abs(result[k, j] - box[k, j]) > 0.2:  # no box is that crooked
                return box
    return result


@kernel
def _turn(model: np.ndarray, a: int, b: int, angle: float) -> None:
    cosine, sine = np.cos(angle), np.sin(angle)
    for k in range(3):
        first, second = model[a, k], model[b, k]
        model[a, k], model[b, k] = cosine * first + sine * second, cosine * second - sine * first


@kernel
def closed(model: np.ndarray, points: np.ndarray, tolerance: float, inside: float) -> np.ndarray:
    """Close each open side where the points end that are on the surface, or up to ``inside`` in."""
    result = model.copy()
    low, high = np.full(3, np.inf), np.full(3, -np.inf)
    for i in range(len(points)):
        place = local(model, points[i, 0], points[i, 1], points[i, 2])
        if -inside < nearest_face(model, place[0], place[1], place[2])[0] < tolerance:
            for k in range(3):
                low[k], high[k] = min(low[k], place[k]), max(high[k], place[k])
    for k in range(0 if model[ROUND, KIND] == BOX else 2, 3):
        if np.isinf(model[LOW, k]):
            result[LOW, k] = min(low[k], model[HIGH, k] - 1e-3)
        if np.isinf(model[HIGH, k]) and model[ROUND, KIND] != CONE:
            result[HIGH, k] = max(high[k], result[LOW, k] + 1e-3)
    return result


@kernel
def shrunk(model: np.ndarray, margin: float) -> np.ndarray:
    """Return a solid that is smaller all round, but never turned inside out."""
    inner = model.copy()
    inner[ROUND, RADIUS] -= margin
    for k in range(3):
        inset = min(margin, (model[HIGH, k] - model[LOW, k]) / 2.5)
        inner[LOW, k], inner[HIGH, k] = model[LOW, k] + inset, model[HIGH, k] - inset
    return inner


@kernel
def agreement(model: np.ndarray, points: np.ndarray, tolerance: float) -> float:
    """Return 1 if every point is on the surface, down to 0 if none is within the tolerance."""
    total = 0.0
    for distance in distances(model, points):
        total += max(0.0, 1 - (distance / tolerance) ** 2)
    return total / len(points)


@kernel
def seen_through(
    model: np.ndarray,
    pixels: np.ndarray,
    rays: np.ndarray,
    depth: np.ndarray,
    pitch: float,
    tolerance: float,
) -> float:
    """Estimate at how many pixels the sensor saw past the place where the solid should be."""
    height, width = depth.shape
    top, bottom, left, right = height, 0, width, 0
    for pixel in pixels:
        row, column = divmod(pixel, width)
        top, bottom, left, right = (
            min(top, row),
            max(bottom, row),
            min(left, column),
            max(right, column),
        )
    margin = 2 + (bottom - top + right - left) // 8
    top, bottom = max(top - margin, 0), min(bottom + margin, height)
    left, right = max(left - margin, 0), min(right + margin, width)
    stride = 1 + int(np.sqrt((bottom - top) * (right - left) / 500))
    inner = shrunk(model, pitch)  # outlines are never exact
    count, unknown, beside, empty = 0, 0, 1, 0
    for row in range(top, bottom, stride):
        for column in range(left + row // stride % stride, right, stride):
            a, b, z = float(rays[row, column, 0]), float(rays[row, column, 1]), depth[row, column]
            hit = first_hit(inner, a, b)
            if hit == np.inf:
                beside, empty = beside + 1, empty + np.isnan(z)
            elif np.isnan(z):
                unknown += 1
            elif z > hit:
                beyond = z - hit > 2 * tolerance + 3 * pitch and model[ROUND, KIND] != CYLINDER
                x, y, z = local(model, a * z, b * z, float(z))  # one can see into a cup
                count += beyond or nearest_face(model, x, y, z)[0] > tolerance
    # No return is a hole or a shadow, unless there is nothing all round the solid either.
    # Even then a sphere is excused: sensors lose its steep rim.
    is_void = empty > 0.6 * beside and model[ROUND, KIND] != SPHERE
    return (count + 0.25 * unknown * is_void) * stride**2


@kernel
def farthest(model: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Return the point of a closed solid that is farthest along a unit vector."""
    radius, taper, kind = model[ROUND, RADIUS], model[ROUND, TAPER], model[ROUND, KIND]
    u, v, w = along_axes(model, direction[0], direction[1], direction[2])
    x, y, z = radius * u, radius * v, radius * w
    if kind == BOX:
        x, y = model[HIGH if u > 0 else LOW, 0], model[HIGH if v > 0 else LOW, 1]
        z = model[HIGH if w > 0 else LOW, 2]
    elif kind != SPHERE:
        sideways = np.hypot(u, v) + 1e-12
        top = radius / taper if kind == CONE else model[HIGH, 2]
        z = top if w > taper * sideways else model[LOW, 2]
        x, y = (radius - taper * z) * u / sideways, (radius - taper * z) * v / sideways
    point = np.empty(3)
    for k in range(3):
        point[k] = model[ORIGIN, k] + x * model[0, k] + y * model[1, k] + z * model[2, k]
    return point


@kernel
def extent(model: np.ndarray, direction: np.ndarray) -> tuple[float, float]:
    """Return the least and greatest coordinate of a closed solid along a unit vector."""
    return (farthest(model, -direction) * direction).sum(), (
        farthest(model, direction) * direction
    ).sum()


@kernel
def gap_between(a: np.ndarray, b: np.ndarray) -> float:
    """Return the distance between two closed solids, by Gilbert's method; 0 if they overlap."""
    direction = np.array([0.0, 0.0, 1.0])
    between, gap = farthest(a, direction) - farthest(b, direction), 0.0
    for _ in range(60):
        length = np.sqrt((between * between).sum())
        if length < gap + 1e-3:
            break
        direction = between / length
        closest = farthest(a, -direction) - farthest(b, direction)
        gap = max(gap, (closest * direction).sum())  # a plane this thick fits between them
        step = closest - between
        between += min(max(-(between * step).sum() / (step * step).sum(), 0.0), 1.0) * step
    return gap
