"""Ray casting with Open3D: meshes in; depth, part ids and normals out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.solids import Mesh
from geon_lab.libraries import open3d


class Hits(NamedTuple):
    """Per ray: distance in ray lengths (NaN for a miss), mesh number from 1 (0), unit normal."""

    depth: np.ndarray
    ids: np.ndarray
    normals: np.ndarray


class RayCaster:
    """A set of meshes, ready for any number of rays."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self._tensor = open3d().core.Tensor
        self._scene = open3d().t.geometry.RaycastingScene(nthreads=1)
        for vertices, triangles in meshes:
            self._scene.add_triangles(
                self._tensor(vertices.astype(np.float32)), self._tensor(triangles.astype(np.uint32))
            )

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        """Follow rays (..., 3) to the first surface."""
        rays = np.concatenate(np.broadcast_arrays(origins, directions), axis=-1, dtype=np.float32)
        found = self._scene.cast_rays(self._tensor(rays), nthreads=1)
        depth = found["t_hit"].numpy()
        hit = np.isfinite(depth)
        ids = np.where(hit, found["geometry_ids"].numpy().astype(np.int32) + 1, 0)
        return Hits(np.where(hit, depth, np.nan), ids, found["primitive_normals"].numpy())


def render(meshes: Sequence[Mesh], camera: Camera) -> Hits:
    """Cast one ray a pixel. The rays have z = 1, so ``depth`` is z, not distance."""
    return RayCaster(meshes).cast(np.zeros(3), camera.rays())
