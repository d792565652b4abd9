"""The sphere: a round side that bulges, and no flat face."""

from collections.abc import Iterator

import numpy as np

from geon_lab.geometry.solids import Sphere
from geon_lab.primitives.solid_fitting.model import Model, open_bounds
from geon_lab.primitives.solid_fitting.shapes.shape import Shape


def _starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    # p = center + radius · n, by least squares
    p, n = points.mean(axis=0), normals.mean(axis=0)
    radius = float(np.sum((points - p) * (normals - n)) / (np.sum((normals - n) ** 2) + 1e-9))
    yield Model(np.eye(3), p - radius * n, open_bounds(), radius, bulge=1.0)


SPHERE = Shape(
    starts=_starts,
    standing=None,
    flat_ends=(),
    sizes=lambda _: {"radius": 0},
    solid=lambda model: Sphere(model.origin, model.radius),
)
