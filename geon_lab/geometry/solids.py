"""The four primitives. The simulator draws them and fitting returns them."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np


class Mesh(NamedTuple):
    """Vertices (n, 3), and triangles (m, 3) of their indices, anticlockwise from outside."""

    vertices: np.ndarray
    triangles: np.ndarray


def rotation_from_axis(axis: np.ndarray) -> np.ndarray:
    """Return a rotation whose third column points along ``axis``, of any length but zero."""
    z = np.asarray(axis) / np.linalg.norm(axis)
    x = np.cross(np.eye(3)[np.argmin(np.abs(z))], z)
    x /= np.linalg.norm(x)
    return np.column_stack((x, np.cross(z, x), z))


def mesh_from_rings(rings: np.ndarray) -> Mesh:
    """Join closed rings (k, n, 3) into a tube, and cap both its ends.

    The n points of each ring go anticlockwise about the direction from ring to ring.
    """
    k, n, _ = rings.shape
    ends = [np.broadcast_to(ring.mean(axis=0), (1, n, 3)) for ring in (rings[0], rings[-1])]
    index = np.arange((k + 2) * n).reshape(k + 2, n)
    index[0], index[-1] = index[0, 0], index[-1, 0]  # each cap is a fan round one vertex
    a, b, c, d = index[:-1], np.roll(index[:-1], -1, 1), np.roll(index[1:], -1, 1), index[1:]
    triangles = np.concatenate([np.stack([a, b, c], -1)[1:], np.stack([a, c, d], -1)[:-1]])
    used, triangles = np.unique(triangles, return_inverse=True)
    vertices = np.concatenate([ends[0], rings, ends[1]]).reshape(-1, 3)
    return Mesh(vertices[used], triangles.reshape(-1, 3))


def revolve(
    radii: np.ndarray, heights: np.ndarray, center: np.ndarray, axis: np.ndarray, sides: int
) -> Mesh:
    """Turn a profile about an axis; ``heights`` are measured from ``center``."""
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    r, z = radii[:, None], heights[:, None]
    rings = np.stack(np.broadcast_arrays(r * np.cos(turn), r * np.sin(turn), z), axis=-1)
    return mesh_from_rings(rings @ rotation_from_axis(axis).T + center)


def _up() -> np.ndarray:
    return np.array([0.0, -1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Sphere:
    """A ball.

    Parameters
    ----------
    center : ndarray, shape (3,)
        In metres, in the camera frame: x right, y down and z forward.
    radius : float
        In metres.

    Attributes
    ----------
    shape : str
        Its name in a `SceneModel`.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> ball = gl.Sphere(center=np.array([0, 0, 1.0]), radius=0.05)
    >>> ball.mesh().vertices.min(axis=0).round(3).tolist()
    [-0.05, -0.05, 0.95]
    """

    shape: ClassVar[str] = "sphere"
    center: np.ndarray
    radius: float

    def mesh(self, sides: int = 64) -> Mesh:
        """Return the surface as triangles, with ``sides`` straight sides for any circle."""
        polar = np.linspace(np.pi, 0, sides // 2 + 1)[1:-1]
        radii, heights = self.radius * np.sin(polar), self.radius * np.cos(polar)
        return revolve(radii, heights, self.center, _up(), sides)


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A round cylinder with flat ends.

    Parameters
    ----------
    center : ndarray, shape (3,)
        The middle of its axis, in metres, in the camera frame: x right, y down and z forward.
    radius, height : float
        In metres.
    axis : ndarray, shape (3,), optional
        A unit vector along it. The default is the image's up, (0, -1, 0).

    Attributes
    ----------
    shape : str
        Its name in a `SceneModel`.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> can = gl.Cylinder(center=np.array([0, 0, 1.0]), radius=0.03, height=0.12)
    >>> np.ptp(can.mesh().vertices, axis=0).round(3).tolist()
    [0.06, 0.12, 0.06]
    """

    shape: ClassVar[str] = "cylinder"
    center: np.ndarray
    radius: float
    height: float
    axis: np.ndarray = field(default_factory=_up)

    def mesh(self, sides: int = 64) -> Mesh:
        """Return the surface as triangles, with ``sides`` straight sides for any circle."""
        heights = np.array([-0.5, 0.5]) * self.height
        return revolve(np.full(2, self.radius), heights, self.center, self.axis, sides)


@dataclass(frozen=True, eq=False)
class Cone:
    """A round cone with a flat base.

    Parameters
    ----------
    center : ndarray, shape (3,)
        Half-way from base to apex, in metres, in the camera frame: x right, y down and z forward.
    radius, height : float
        The radius of the base, and the apex's height above it, in metres.
    axis : ndarray, shape (3,), optional
        A unit vector from the base to the apex. The default is the image's up, (0, -1, 0).

    Attributes
    ----------
    shape : str
        Its name in a `SceneModel`.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> cone = gl.Cone(center=np.array([0, 0, 1.0]), radius=0.05, height=0.2)
    >>> apex = cone.center + cone.axis * cone.height / 2
    >>> apex.tolist()
    [0.0, -0.1, 1.0]
    """

    shape: ClassVar[str] = "cone"
    center: np.ndarray
    radius: float
    height: float
    axis: np.ndarray = field(default_factory=_up)

    def mesh(self, sides: int = 64) -> Mesh:
        """Return the surface as triangles, with ``sides`` straight sides for any circle."""
        heights = np.array([-0.5, 0.5]) * self.height
        radii = np.array([1, 1e-4]) * self.radius  # a tiny tip keeps every triangle proper
        return revolve(radii, heights, self.center, self.axis, sides)


@dataclass(frozen=True, eq=False)
class Box:
    """A rectangular box.

    Parameters
    ----------
    center : ndarray, shape (3,)
        In metres, in the camera frame: x right, y down and z forward.
    size : ndarray, shape (3,)
        The full lengths of its edges, in metres.
    rotation : ndarray, shape (3, 3), optional
        Its columns are the directions of those edges. The default is the camera's axes.

    Attributes
    ----------
    shape : str
        Its name in a `SceneModel`.

    Examples
    --------
    >>> import numpy as np
    >>> import geon_lab as gl
    >>> carton = gl.Box(center=np.array([0, 0, 1.0]), size=np.array([0.2, 0.1, 0.06]))
    >>> carton.mesh().vertices.max(axis=0).round(3).tolist()
    [0.1, 0.05, 1.03]
    """

    shape: ClassVar[str] = "box"
    center: np.ndarray
    size: np.ndarray
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    def mesh(self, sides: int = 64) -> Mesh:
        """Return the surface as triangles, with ``sides`` straight sides for any circle."""
        square = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        corners = np.array([[(x, y, z) for x, y in square] for z in (-1, 1)])
        return mesh_from_rings((corners * self.size / 2) @ self.rotation.T + self.center)


Solid = Sphere | Cylinder | Cone | Box
SHAPES = ("box", "cone", "cylinder", "sphere")
SOLIDS: dict[str, type[Solid]] = {"box": Box, "cone": Cone, "cylinder": Cylinder, "sphere": Sphere}
