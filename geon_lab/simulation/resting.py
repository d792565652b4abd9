"""The poses in which a dropped object comes to rest on a table."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from geon_lab.geometry.solids import Mesh

SAME_REST = np.cos(np.radians(10))  # rests that are tilted less than 10° apart count as one


def stable_poses(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Return the rotations (n, 3, 3) that lay a mesh at rest, and their chances, likeliest first.

    It lands on a face of its hull in proportion to the face's solid angle, and then topples slowly.
    """
    hull = ConvexHull(
        mesh.vertices[np.flatnonzero(np.bincount(mesh.triangles.ravel()))] - center_of_mass(mesh)
    )
    corners, down = hull.points[hull.simplices], hull.equations[:, :3]
    after, before = np.roll(corners, -1, axis=1), np.roll(corners, 1, axis=1)
    # How far inside each edge the centre of mass lies, seen from above. It topples over the worst.
    inside = np.einsum("fkj,fj->fk", np.cross(after, before), down)
    inside *= np.sign(inside.sum(axis=1, keepdims=True)) / np.linalg.norm(after - before, axis=2)
    faces = np.arange(len(down))
    end = np.where(inside.min(axis=1) < 0, hull.neighbors[faces, inside.argmin(axis=1)], faces)
    for _ in range(len(faces).bit_length()):  # each round doubles the number of topples
        end = end[end]
    # tan(Ω/2) = |a·b×c| / (1 + a·b + b·c + c·a), for unit vectors to the corners
    rays = corners / np.linalg.norm(corners, axis=2, keepdims=True)
    dots = np.sum(rays * np.roll(rays, 1, axis=1), axis=(1, 2))
    left = np.bincount(end, np.arctan2(abs(np.linalg.det(rays)), 1 + dots), len(faces)) / 2 / np.pi

    rotations, chances = [], []
    while left.any():
        same = down @ down[left.argmax()] > SAME_REST
        rotations.append(Rotation.align_vectors([0, 0, -1], down[left.argmax()])[0].as_matrix())
        chances.append(left[same].sum())
        left[same] = 0
    order = np.argsort(-np.round(chances, 6), kind="stable")
    return np.array(rotations)[order], np.array(chances)[order]


def center_of_mass(mesh: Mesh) -> np.ndarray:
    """Return that of the solid, or of the shell if the triangles enclose none."""
    origin = mesh.vertices[mesh.triangles[0, 0]]
    a, b, c = (mesh.vertices - origin)[mesh.triangles.T]
    normals = np.cross(b - a, c - a)
    areas, volumes = np.linalg.norm(normals, axis=1), np.einsum("ij,ij->i", a, normals)
    is_closed = np.linalg.norm(normals.sum(axis=0)) < 1e-5 * areas.sum()
    if is_closed and abs(volumes.sum()) > 1e-3 * abs(volumes).sum():
        return origin + np.average(a + b + c, axis=0, weights=volumes) / 4
    return origin + np.average(a + b + c, axis=0, weights=areas) / 3
