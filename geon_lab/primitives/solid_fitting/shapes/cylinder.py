"""The cylinder: a straight round side between two flat ends. A cup counts as one."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.geometry.solids import Cylinder
from geon_lab.primitives.solid_fitting.directions import flattest, side_axis
from geon_lab.primitives.solid_fitting.model import HIGH, LOW, Model
from geon_lab.primitives.solid_fitting.shapes.revolved import revolved
from geon_lab.primitives.solid_fitting.shapes.shape import Shape

_about = partial(revolved, tapered=False)


def _starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    yield _about(points, normals, side_axis(normals, tapered=False))
    yield _about(points, normals, flattest(normals))  # little but its lid is in view
    yield _about(points, normals, principal_axes(points)[2])  # it is long and thin


CYLINDER = Shape(
    starts=_starts,
    standing=_about,
    flat_ends=((LOW, 2), (HIGH, 2)),
    sizes=lambda _: {"radius": 0, "height": 2},
    solid=lambda m: Cylinder(m.center, m.radius, float(m.lengths[2]), m.axes[:, 2].copy()),
)
