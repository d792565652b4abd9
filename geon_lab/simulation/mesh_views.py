"""From a CAD file to views that stand in for photographs."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.parts import read_mesh
from geon_lab.simulation.resting import SAME_REST, center_of_mass, stable_poses
from geon_lab.simulation.shading import Turntable, camera_axes

HEIGHTS = (10, 25, 40, 55)  # degrees by which the camera looks down
STEP = 15  # degrees between views
LEAST_CHANCE, MOST_RESTS = 0.05, 6  # the rests that are worth learning
SAME_SHAPE = 0.02  # two rests are one if their reliefs differ by less than this share
FEWEST_PIXELS = 100  # a sheet that is seen edge-on shows nothing to learn
SIDES = ("left", "front", "base", "right", "back", "top")  # towards −x, −y, −z, +x, +y and +z


class MeshViews(NamedTuple):
    """RGBA pictures, with their angles in degrees and names such as "on its back, from 25°"."""

    images: list[np.ndarray]
    angles: np.ndarray
    positions: np.ndarray


def mesh_views(
    mesh: Mesh | str | Path, heights: Iterable[float] = HEIGHTS, step: float = STEP, size: int = 128
) -> MeshViews:
    """Render a mesh, or its file, every ``step`` degrees in each rest and from each height."""
    mesh = mesh if isinstance(mesh, Mesh) else read_mesh(mesh)
    table, heights, views = Turntable(mesh, size=size), list(heights), []
    for name, rest in rest_positions(mesh, table).items():
        for height in heights:
            table.rest, table.depression, position = rest, height, f"{name}, from {height:g}°"
            views += [(table.cut_out(a), a, position) for a in np.arange(0.0, 360, step)]
    views = [view for view in views if np.count_nonzero(view[0][..., 3]) >= FEWEST_PIXELS]
    if not views:
        raise InputError("the mesh is too thin to see, or its pieces lie too far apart")
    images, angles, positions = zip(*views, strict=True)
    return MeshViews(list(images), np.array(angles), np.array(positions))


def rest_positions(mesh: Mesh, table: Turntable | None = None) -> dict[str, np.ndarray]:
    """Name the rotations of the pose as modelled and of the likely rests that look different."""
    table = table or Turntable(mesh)  # slow to build for a large mesh
    center = (center_of_mass(mesh) - table.center) / table.radius
    _, up, forward = np.stack([camera_axes(a, 45) for a in range(0, 360, 2)], axis=1)[:, :, None]
    starts = np.linspace(-1, 1, 40)[:, None] * up - 2 * forward
    rests, chances = stable_poses(mesh)
    # The pose as modelled comes first. Many programs model with y up, so such a rest is kept too.
    rests, chances = np.r_[[np.eye(3)], rests], np.r_[2, chances + (rests[:, 2, 1] > SAME_REST)]
    # A cylinder lies on any of its facets, and always looks the same. So take each rest's relief
    # from all round, and give its chance to an earlier rest that is the same after some turn.
    reliefs: dict[int, np.ndarray] = {}
    for k, rest in enumerate(rests):
        relief = np.nan_to_num(3 - table.caster.cast(center + starts @ rest, forward @ rest).depth)
        twins = (
            j
            for j, known in reliefs.items()
            if rests[j, 2] @ rest[2] > SAME_REST or _is_turned_copy(relief, known)
        )
        if (twin := next(twins, None)) is None:
            reliefs[k] = relief
        else:
            chances[twin] += chances[k]
    named = {"as modelled": rests[0]}
    for k in sorted(reliefs, key=lambda k: -round(chances[k], 4))[1:MOST_RESTS]:
        name = f"on its {SIDES[np.argmax([rests[k, 2], -rests[k, 2]])]}"
        if chances[k] >= LEAST_CHANCE:
            namesakes = sum(known.startswith(name) for known in named)
            named[f"{name} {namesakes + 1}" if namesakes else name] = rests[k]
    return named


def _is_turned_copy(relief: np.ndarray, known: np.ndarray) -> bool:
    allowed = SAME_SHAPE * known.sum()
    if abs(relief.sum(axis=0) - known.sum(axis=0)).sum() > allowed:  # a quick bound on what follows
        return False
    turned = np.lib.stride_tricks.sliding_window_view(np.vstack([relief, relief]), relief.shape)
    return abs(turned - known).sum(axis=(1, 2, 3)).min() <= allowed
