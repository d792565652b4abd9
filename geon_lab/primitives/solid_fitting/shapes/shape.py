"""What the fitter must know about a shape."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.solids import Solid
from geon_lab.primitives.solid_fitting.model import Model


class Shape(NamedTuple):
    """Everything that is particular to one shape.

    Attributes
    ----------
    starts : callable
        ``starts(points, normals)`` yields models from which to start a fit, the likeliest first.
        They have only the flat faces that the normals show.
    standing : callable or None
        ``standing(points, normals, up)`` returns such a model whose third axis is ``up``.
    flat_ends : tuple of (end, axis)
        The sides that are flat, and that may therefore be hidden and have to be inferred.
    sizes : callable
        ``sizes(model)`` gives the axis along which each size, by its name, is measured.
    solid : callable
        ``solid(model)`` returns the solid that a closed model describes.
    """

    starts: Callable[[np.ndarray, np.ndarray], Iterator[Model]]
    standing: Callable[[np.ndarray, np.ndarray, np.ndarray], Model] | None
    flat_ends: tuple[tuple[int, int], ...]
    sizes: Callable[[Model], dict[str, int]]
    solid: Callable[[Model], Solid]
