"""The cone: a round side that tapers from a flat base to the apex."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.geometry.solids import Cone
from geon_lab.primitives.solid_fitting.directions import flattest, side_axis
from geon_lab.primitives.solid_fitting.model import LOW, Model
from geon_lab.primitives.solid_fitting.shapes.revolved import revolved
from geon_lab.primitives.solid_fitting.shapes.shape import Shape

LEAN = 0.4  # the tangent of a usual half angle

_about = partial(revolved, tapered=True)


def _starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    yield _about(points, normals, side_axis(normals, tapered=True))
    yield _about(points, normals, -flattest(normals))  # its base faces away from its axis
    # Every tangent plane passes through the apex, and the rays from there end on a circle.
    apex = np.linalg.lstsq(normals, np.sum(normals * points, axis=1))[0]
    rays = apex - points
    axis = principal_axes(rays / (np.linalg.norm(rays, axis=1, keepdims=True) + 1e-9))[0]
    yield _about(points, normals, axis if axis @ rays.sum(axis=0) > 0 else -axis)
    # What is long or straight in a cone's image is its slant, which leans in towards the axis.
    for slant in principal_axes(points)[2], side_axis(normals, tapered=False):
        for axis in LEAN * normals.mean(axis=0) + [slant, -slant]:
            yield _about(points, normals, axis / np.linalg.norm(axis))


def _solid(model: Model) -> Cone:
    base_radius = float(model.radius - model.taper * model.bounds[LOW, 2])
    return Cone(model.center, base_radius, float(model.lengths[2]), model.axes[:, 2].copy())


CONE = Shape(
    starts=_starts,
    standing=_about,
    flat_ends=((LOW, 2),),
    sizes=lambda _: {"radius": 0, "height": 2},
    solid=_solid,
)
