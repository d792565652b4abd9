"""A first guess at a cylinder or a cone, once its axis has a direction."""

import numpy as np

from geon_lab.primitives.solid_fitting.directions import SIDEWAYS, add_near_face
from geon_lab.primitives.solid_fitting.kernels import kernel, solve
from geon_lab.primitives.solid_fitting.model import HIGH, Model, frame_about, open_bounds

SIDE_SHARE = 0.25  # of the points: with fewer on the side, the end's outline tells more
STEEPEST = 0.9  # the sine of a cone's half angle; anything flatter is taken for a lid
USUAL_TAPER, LEAST_TAPER = 0.45, 0.15  # metres of radius lost in a metre of height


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
    add_near_face(model, 2, points, normals)
    if tapered:
        model.bounds[HIGH, 2] = np.inf  # a cone ends in its apex
    return model
