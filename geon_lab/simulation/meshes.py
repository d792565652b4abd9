"""Ways to build the meshes of everyday things: lofts, slabs and tubes. z is up."""

import numpy as np
from numpy.typing import ArrayLike

from geon_lab.geometry.solids import Box, Mesh, mesh_from_rings

# Four quarter circles of eight points each, and the corner of a square that each belongs to.
_TURNS = (np.arange(4)[:, None] + np.linspace(0, 1, 8)).ravel() * np.pi / 2
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_CORNERS = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], 8, axis=0)


def loft(half_sizes: ArrayLike, heights: ArrayLike, roundness: float = 1.0) -> Mesh:
    """Join level rings with these half widths, (k,) or (k, 2), at these heights.

    A ring is a rectangle at ``roundness`` 0, and at 1 has corners as round as they can be.
    """
    z = np.asarray(heights, float)[:, None, None]
    half = np.broadcast_to(np.reshape(half_sizes, (len(z), 1, -1)), (len(z), 1, 2))
    radius = roundness * half.min(axis=2, keepdims=True)
    rings = (half - radius) * _CORNERS + radius * _CIRCLE
    return mesh_from_rings(np.dstack([rings, np.broadcast_to(z, (len(z), len(_CIRCLE), 1))]))


def rounded_box(size: ArrayLike, bevel: float, roundness: float) -> Mesh:
    """Return a box at the origin whose top and bottom edges are rounded by ``bevel`` metres."""
    half, arc = np.asarray(size) / 2, np.linspace(0, np.pi / 2, 4)
    inset, rise = bevel * (1 - np.sin(arc)), half[2] - bevel * (1 - np.cos(arc))
    insets = np.concatenate([inset, inset[::-1]])
    return loft(half[:2] - insets[:, None], np.concatenate([-rise, rise[::-1]]), roundness)


def slab(center: ArrayLike, size: ArrayLike) -> Mesh:
    """Return a box with sharp edges along the axes."""
    return Box(np.asarray(center, float), np.asarray(size, float)).mesh()


def tube(x: np.ndarray, z: np.ndarray, radii: ArrayLike) -> Mesh:
    """Sweep a circle along a path in the plane y = 0."""
    heading = np.arctan2(np.gradient(z), np.gradient(x))[:, None]
    across, out = np.reshape(radii, (-1, 1)) * _CIRCLE[::3].T[:, None]
    rings = x[:, None] - across * np.sin(heading), out, z[:, None] + across * np.cos(heading)
    return mesh_from_rings(np.dstack(np.broadcast_arrays(*rings)))


def placed(mesh: Mesh, rotation: np.ndarray | None = None, shift: ArrayLike = 0.0) -> Mesh:
    """Turn a mesh about the origin, then shift it."""
    turned = mesh.vertices if rotation is None else mesh.vertices @ rotation.T
    return Mesh(turned + shift, mesh.triangles)
