"""How well a scene model matches the true solids, seen or not, and where its cameras may stand."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull

from geon_lab.experiments.scenes.scene_scores import true_sizes
from geon_lab.geometry.poses import nudged
from geon_lab.geometry.solids import Solid, Sphere
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.simulation.tabletop import camera_pose

MEASURED = 0.005  # metres, within which every size of a measured solid is right
TOUCHING = 0.002  # metres between two true solids; their meshes are not quite round
POSE_ERRORS = np.repeat([np.radians(0.3), 0.003], 3)  # σ of a later pose's turn and shift, each way
SIDES, PROBES = 24, 2000  # of a solid's mesh, and the points that measure a shared volume

# Where a camera may stand: at eight azimuths and three elevations, in degrees.
STANDS = [(azimuth, elevation) for elevation in (35, 12, 60) for azimuth in range(0, 360, 45)]
POSES = [camera_pose(*stand) for stand in STANDS]
TOUR = [STANDS.index(stand) for stand in [(0, 60), (180, 60), (90, 12), (270, 12)]]


def as_reported(pose: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a pose as a robot or a tracker would give it: a little out."""
    return nudged(pose, rng.normal(0, POSE_ERRORS))


def score_model(scene: SceneModel, solids: Sequence[Solid]) -> dict[str, int]:
    """Count the solids that are whole and measured, the joins found, and the limits that hold.

    A part makes a solid whole if it has its shape, and their volumes' intersection over union is
    a half. The model is exact if all are whole, with no other part and just the true joins.
    """
    whole = {
        k: part
        for k, solid in enumerate(solids)
        for part in scene.parts
        if part.solid and part.shape == solid.shape and _overlap(part.solid, solid) > 0.5
    }
    measured = held = sizes = 0
    for k, part in whole.items():
        assert part.solid
        found, true = true_sizes(part.solid, part.solid), true_sizes(part.solid, solids[k])
        measured += all(abs(found[name] - true[name]) <= MEASURED for name in true)
        held += sum(low <= true[name] <= high for name, (low, high) in part.limits.items())
        sizes += len(part.limits)
    joins = [pair for pair in combinations(range(len(solids)), 2) if _touch(solids, *pair)]
    related = {frozenset((relation.part, relation.other)) for relation in scene.relations}
    joined = sum({*pair} <= {*whole} and {whole[k].id for k in pair} in related for pair in joins)
    is_exact = len(whole) == len(solids) == len(scene.parts) and joined == len(joins) == len(
        related
    )
    counts = {"solids": len(solids), "parts": len(scene.parts), "whole": len(whole)}
    counts |= {"measured": measured, "joins": len(joins), "joined": joined, "exact": int(is_exact)}
    return counts | {"scenes": 1, "sizes": sizes, "held": held}


def _outside(hull: ConvexHull, points: np.ndarray) -> np.ndarray:
    return (points @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)


def _overlap(a: Solid, b: Solid) -> float:
    first, second = (ConvexHull(solid.mesh(SIDES).vertices) for solid in (a, b))
    low = np.maximum(first.min_bound, second.min_bound)
    high = np.minimum(first.max_bound, second.max_bound)
    if (low >= high).any():
        return 0.0
    points = np.random.default_rng(0).uniform(low, high, (PROBES, 3))
    is_shared = (_outside(first, points) < 0) & (_outside(second, points) < 0)
    shared = is_shared.mean() * (high - low).prod()
    return shared / (first.volume + second.volume - shared)


def _touch(solids: Sequence[Solid], i: int, j: int) -> bool:
    """Two convex solids touch unless a plane lies between them."""
    a, b = (solids[k].mesh(SIDES).vertices for k in (i, j))
    directions = Sphere(np.zeros(3), 1.0).mesh(SIDES).vertices
    directions = np.vstack(
        [directions, ConvexHull(a).equations[:, :3], -ConvexHull(b).equations[:, :3]]
    )
    gaps = (b @ directions.T).min(axis=0) - (a @ directions.T).max(axis=0)
    return bool(gaps.max() < TOUCHING)
