"""Solid models with the properties that Sipe and Casasent describe; theirs are not public.

A part rests with z up and its front towards −y. It is drawn in millimetres and returned in metres.
"""

import re
from codecs import BOM_UTF8
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
from manifold3d import Manifold

from geon_lab.errors import InputError
from geon_lab.geometry.solids import Mesh
from geon_lab.sensors.names import MESH_SUFFIXES

# The first digit of a label is the part, and the second its rest position.
PART_NAMES = {1: "socket 1", 2: "socket 2", 3: "bracket 1", 4: "bracket 2"}
LABELS = (11, 12, 21, 22, 31, 32, 33, 41, 42, 43)
# Degrees about x, y and z: a socket also lies upside down; a bracket on its back or its side.
SOCKET_RESTS = ((0, 0, 0), (0, 180, 0))
BRACKET_RESTS = ((0, 0, 0), (-90, 0, 0), (0, 90, 0))

# How much the sockets' holes differ; see `part_mesh`. The paper gives no sizes, so this is set to
# match its least expected pose error, 16.1°. `benchmarks/run accuracy parts` repeats the search.
SOCKET_DIFFERENCE = 0.35

MOST_FACES, CELLS = 200_000, 160  # a larger mesh is simplified on a grid as fine as its pictures


def part_mesh(label: int, difference: float = SOCKET_DIFFERENCE, thin_walls: bool = False) -> Mesh:
    """Return one of `LABELS`. ``difference`` scales how the sockets' holes differ.

    At 1, those behind are half as wide as those in front, and socket 2's lie 3 mm further apart
    than socket 1's. With ``thin_walls`` the holes show best in oblique views.
    """
    if label not in LABELS:
        raise ValueError(f"the parts are labelled {LABELS}, not {label!r}")
    part, rest = divmod(int(label), 10)
    if part <= 2:
        spread, plate = (0.0, 6) if part == 1 else (3 * difference, 13)
        solid = socket(spread, plate, 7 - 3.5 * difference, thin_walls)
    else:
        solid = angle_bracket() if part == 3 else fork_bracket()
    return mesh_from_solid(solid.rotate((SOCKET_RESTS if part <= 2 else BRACKET_RESTS)[rest - 1]))


def socket(spread: float, plate: float, back_radius: float, thin_walls: bool) -> Manifold:
    """A block with a large slot on top, a mounting plate in the slot, and two holes in each end."""
    slot, floor, across, width = (54, -10, 11, 42) if thin_walls else (32, -3, 10, 30)
    body = _block(44, 64, 32) - _block(50, slot, 30).translate((0, 0, floor + 15))
    if thin_walls:  # a window lights the plate behind the holes, which hides them end-on
        body -= _block(36, slot, 60)
    for x in (-across - spread / 2, across + spread / 2):
        body -= _bore(7, 18).translate((x, -26, 0))  # in front
        body -= _bore(back_radius, 18).translate((x, 26, 0))
    return body + (_block(width, plate, 30) - _bore(3.5, 20).translate((0, 0, 7)))


def angle_bracket() -> Manifold:
    """An L with a rib on one side and a large hole in its upright."""
    foot, upright = _block(44, 56, 8), _block(44, 8, 44).translate((0, 24, 18))
    rib = (_block(6, 40, 4).translate((0, 6, 0)) + _block(6, 4, 32).translate((0, 24, 14))).hull()
    solid = foot + upright + rib.translate((-14, 0, 0)) - _bore(8, 20).translate((6, 24, 24))
    return solid - _bore(5, 20).rotate((90, 0, 0)).translate((6, -14, 0))


def fork_bracket() -> Manifold:
    """A U whose arms differ in length, with a hole in each."""
    solid = _block(36, 56, 8)
    for y, height, radius in ((-24, 30, 5), (24, 46, 9)):
        solid += _block(36, 8, height).translate((0, y, height / 2 - 4))
        solid -= _bore(radius, 12).translate((3, y, height - 9 - radius))
    return solid


def mesh_from_solid(solid: Manifold) -> Mesh:
    """Return the triangles, in metres, of a solid that was drawn in millimetres."""
    mesh = solid.to_mesh()
    return Mesh(np.array(mesh.vert_properties[:, :3], float) / 1000, np.array(mesh.tri_verts))


def read_mesh(path: str | Path, up: str = "z") -> Mesh:
    """Read an STL, OBJ or PLY file in any unit, and stand it with its axis ``up`` along z."""
    path = Path(path).expanduser()
    if (suffix := path.suffix.lower()) not in MESH_SUFFIXES:
        raise InputError(f"{path} is not an STL, OBJ or PLY file: export it as one")
    if up not in ("x", "y", "z"):
        raise ValueError(f"up must be 'x', 'y' or 'z', not {up!r}")
    data, n_stated = path.read_bytes(), 0
    if suffix == ".stl":  # some programs pad a binary one; in a text one this count is enormous
        data = data[: 84 + 50 * int.from_bytes(data[80:84], "little")]
    elif suffix == ".obj":  # trimesh passes over lines that are indented or split by tabs
        data = b"\n".join(
            b" ".join(line.split()) for line in data.removeprefix(BOM_UTF8).splitlines()
        )
    elif suffix == ".ply":  # and takes a comment in the header for UTF-8
        header, end, body = data.partition(b"end_header")
        data = header.decode("ascii", "ignore").encode() + end + body
        n_stated = sum(map(int, re.findall(rb"element\s+face\s+(\d+)", header)))
    try:
        scene = trimesh.load_scene(BytesIO(data), suffix[1:], skip_materials=True, process=False)
        mesh = scene.to_mesh()
        triangles = np.array(mesh.faces, int).reshape(-1, 3)
        triangles = triangles[np.isfinite(mesh.vertices).all(axis=1)[triangles].all(axis=1)]
    except Exception as error:  # trimesh raises whatever its parser happened to meet
        raise InputError(f"cannot read {path} as {suffix[1:].upper()}: {error}") from error
    if len(mesh.faces) < n_stated:
        raise InputError(f"{path} is cut short: it has {len(mesh.faces)} of its {n_stated} faces")
    if not len(triangles) and any(
        isinstance(g, trimesh.PointCloud) for g in scene.geometry.values()
    ):
        raise InputError(f"{path} is a point cloud, with no faces: export it as a mesh")
    vertices = np.roll(np.nan_to_num(np.array(mesh.vertices)), 2 - "xyz".index(up), axis=1)
    corners = vertices[triangles.ravel()]
    spread = np.linalg.eigvalsh(np.cov(corners.T)) if len(triangles) > 1 else np.zeros(3)
    if not spread[0] > 1e-10 * spread[2]:
        raise InputError(f"{path} holds no solid: it is empty, flat or damaged")
    return _simplified(corners) if len(triangles) > MOST_FACES else Mesh(vertices, triangles)


def _simplified(corners: np.ndarray) -> Mesh:
    """Merge the triangles' corners that share a cell of a grid, and drop what collapses."""
    cells = ((corners - corners.min(axis=0)) / np.ptp(corners, axis=0).max() * CELLS).astype(int)
    owners = pd.factorize(cells @ (CELLS + 1) ** np.arange(3))[0]
    vertices = np.array([np.bincount(owners, values) for values in corners.T]) / np.bincount(owners)
    triangles = owners.reshape(-1, 3)
    return Mesh(vertices.T, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)])


def _block(*size: float) -> Manifold:
    """A centred box with chamfered edges, which catch the light as machined ones do."""
    chamfer = 1.6 * (1 - np.eye(3))
    return Manifold.batch_hull([Manifold.cube(tuple(size - cut), True) for cut in chamfer])


def _bore(radius: float, length: float) -> Manifold:
    """A centred cylinder along y."""
    return Manifold.cylinder(length, radius, radius, 48, center=True).rotate((90, 0, 0))
