"""Move a model onto points, by least squares that discounts outliers."""

import numpy as np

from geon_lab.primitives.solid_fitting.kernels import kernel, solve
from geon_lab.primitives.solid_fitting.model import Model, nearest_faces

# Damping holds still the unknowns that the points say nothing about. They are a shift (3), a
# turn (3), the radius and the taper; a turn moves a point only by its lever, some 5 cm.
FREE = np.array([0.02, 0.02, 0.02, 5e-5, 5e-5, 5e-5, 0.02, 2e-4])
UPRIGHT = np.where(np.isin(np.arange(8), [3, 4]), 1e9, FREE)  # the third axis may not tilt
GRAZING = 0.2  # the cosine below which a ray may miss the solid altogether
STEPS = 7  # Gauss-Newton has all but stopped by then


@kernel
def refine(model: Model, points: np.ndarray, tolerance: float, damping: np.ndarray) -> Model:
    """Return the model after a few damped Gauss-Newton steps on its residuals."""
    axes, origin, bounds, radius, taper, bulge = model
    axes, origin, rows = axes.copy(), origin.copy(), np.empty((len(points), 9))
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
            turn = (y * nz - z * ny, z * nx - x * nz, x * ny - y * nx)
            row = (
                nx,
                ny,
                nz,
                turn[0],
                turn[1],
                turn[2],
                widen,
                widen * (d * nz - z) if taper else 0.0,
                d,
            )
            root_weight = 1 / (1 + (d / scale) ** 2)  # Geman and McClure's
            for j in range(9):
                rows[i, j] = root_weight * row[j]
        products = rows.T @ rows  # JᵀWJ, and JᵀWd in the last column
        for j in range(8):
            products[j, j] += damping[j]
        change = solve(products[:8, :8], products[:8, 8:])
        for j in range(3):
            for k in range(3):
                origin[k] += change[j, 0] * axes[k, j]
            _turn(axes, (j + 1) % 3, (j + 2) % 3, change[3 + j, 0])
        radius, taper = radius + change[6, 0], taper + change[7, 0]
    return Model(axes, origin, bounds, radius, taper, bulge)


@kernel
def noise_along_normals(model: Model, points: np.ndarray) -> np.ndarray:
    """Move each point to where its ray meets the solid, plus its error along the normal there.

    Noise acts along the rays. Taking it as square to a curved surface would shrink every radius.
    """
    hits, moved = points.copy(), points.copy()
    for _ in range(3):  # Newton's method along each ray
        found, _places, faces = nearest_faces(model, hits)
        normals = np.ascontiguousarray(faces[:, :3]) @ model.axes.T
        for i in range(len(points)):
            approach = 0.0  # n · p, which is negative on a face that the camera sees
            for k in range(3):
                approach += normals[i, k] * points[i, k]
            if approach < -GRAZING * points[i, 2]:
                for k in range(3):
                    hits[i, k] -= found[i] / approach * points[i, k]
                error = (1 - hits[i, 2] / points[i, 2]) * approach
                for k in range(3):
                    moved[i, k] = hits[i, k] + error * normals[i, k]
    return moved


@kernel
def _turn(axes: np.ndarray, a: int, b: int, angle: float) -> None:
    cosine, sine = np.cos(angle), np.sin(angle)
    for k in range(3):
        first, second = axes[k, a], axes[k, b]
        axes[k, a], axes[k, b] = cosine * first + sine * second, cosine * second - sine * first
