"""The box: six flat faces, of which a camera sees three at most."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from geon_lab.geometry.planes import principal_axes
from geon_lab.geometry.solids import Box
from geon_lab.primitives.solid_fitting.directions import SIDEWAYS, add_near_face, flattest
from geon_lab.primitives.solid_fitting.model import HIGH, LOW, Model, frame_about, open_bounds
from geon_lab.primitives.solid_fitting.shapes.shape import Shape

SIDE_SHARE = 0.25  # of the points: with fewer on the sides, the outline tells the turn better
TURNS = np.radians(np.arange(0, 180, 3))
COMPASS = np.array([np.cos(TURNS), np.sin(TURNS)])


def bounding_box(points: np.ndarray) -> Model:
    """Return the box round some points that lies along their principal axes."""
    middle, axes = points.mean(axis=0), principal_axes(points).T.copy()
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    along = (points - middle) @ axes
    return Model(axes, middle, np.array([along.min(axis=0), along.max(axis=0)]))


def _starts(points: np.ndarray, normals: np.ndarray) -> Iterator[Model]:
    yield _about(points, normals, flattest(normals))


def _about(points: np.ndarray, normals: np.ndarray, axis: np.ndarray) -> Model:
    """Turn about one face's normal to suit the other faces or, failing those, the outline."""
    axes = frame_about(axis)
    sides = normals[np.abs(normals @ axis) < SIDEWAYS] @ axes
    if len(sides) > SIDE_SHARE * len(points):
        # Side faces lie 90° apart, so four times their bearing is the same for all of them.
        turn = np.angle(np.sum((sides[:, 0] + 1j * sides[:, 1]) ** 4)) / 4
    else:
        widths = np.ptp(points @ axes[:, :2] @ COMPASS, axis=0)
        turn = TURNS[widths.reshape(2, -1).prod(axis=0).argmin()]  # the smallest rectangle
    axes[:, :2] = axes[:, :2] @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
    model = Model(axes, points.mean(axis=0), open_bounds())
    for k in range(3):
        add_near_face(model, k, points, normals)
    return model


BOX = Shape(
    starts=_starts,
    standing=_about,
    flat_ends=tuple(product((LOW, HIGH), range(3))),
    sizes=lambda model: {f"edge_{n}": k for n, k in enumerate(np.argsort(-model.lengths), start=1)},
    solid=lambda model: Box(model.center, model.lengths, model.axes),
)
