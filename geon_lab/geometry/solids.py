"""The four primitives. The simulator draws them and fitting returns them."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np


class Mesh(NamedTuple):
    """Vertices (n, 3) and outward-facing triangles (m, 3) that index them."""

    vertices: np.ndarray
    triangles: np.ndarray


def rotation_from_axis(axis: np.ndarray) -> np.ndarray:
    """Return a rotation whose third column points along ``axis``."""
    z = np.asarray(axis, dtype=float) / np.linalg.norm(axis)
    x = np.cross(np.eye(3)[np.argmin(np.abs(z))], z)
    x /= np.linalg.norm(x)
    return np.column_stack([x, np.cross(z, x), z])


def mesh_from_rings(rings: np.ndarray) -> Mesh:
    """Join closed rings (k, n, 3), anticlockwise about the sweep, and cap both ends."""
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
    shape: ClassVar[str] = "sphere"
    center: np.ndarray
    radius: float

    def mesh(self, sides: int = 64) -> Mesh:
        polar = np.linspace(np.pi, 0, sides // 2 + 1)[1:-1]
        radii, heights = self.radius * np.sin(polar), self.radius * np.cos(polar)
        return revolve(radii, heights, self.center, _up(), sides)


@dataclass(frozen=True, eq=False)
class Cylinder:
    """``center`` is at mid-height and ``axis`` is a unit vector."""

    shape: ClassVar[str] = "cylinder"
    center: np.ndarray
    radius: float
    height: float
    axis: np.ndarray = field(default_factory=_up)

    def mesh(self, sides: int = 64) -> Mesh:
        heights = np.array([-0.5, 0.5]) * self.height
        return revolve(np.full(2, self.radius), heights, self.center, self.axis, sides)


@dataclass(frozen=True, eq=False)
class Cone:
    """``center`` is at mid-height, ``radius`` is the base's, and ``axis`` points to the apex."""

    shape: ClassVar[str] = "cone"
    center: np.ndarray
    radius: float
    height: float
    axis: np.ndarray = field(default_factory=_up)

    def mesh(self, sides: int = 64) -> Mesh:
        heights = np.array([-0.5, 0.5]) * self.height
        radii = np.array([1, 1e-4]) * self.radius  # a tiny tip keeps every triangle proper
        return revolve(radii, heights, self.center, self.axis, sides)


@dataclass(frozen=True, eq=False)
class Box:
    """``size`` holds the full edges, which lie along the columns of ``rotation``."""

    shape: ClassVar[str] = "box"
    center: np.ndarray
    size: np.ndarray
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    def mesh(self) -> Mesh:
        square = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        corners = np.array([[(x, y, z) for x, y in square] for z in (-1, 1)])
        return mesh_from_rings((corners * self.size / 2) @ self.rotation.T + self.center)


Solid = Sphere | Cylinder | Cone | Box
SHAPES = ("box", "cone", "cylinder", "sphere")
SOLIDS: dict[str, type[Solid]] = {"box": Box, "cone": Cone, "cylinder": Cylinder, "sphere": Sphere}
