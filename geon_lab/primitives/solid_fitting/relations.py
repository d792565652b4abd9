"""Which way is up, what the parts stand on, which of them touch, and which is on top."""

from collections.abc import Mapping, Sequence

import numpy as np

from geon_lab.geometry.planes import Plane
from geon_lab.primitives.parts import Relation, Support
from geon_lab.primitives.scene_model import LEVEL
from geon_lab.primitives.solid_fitting.bodies import Body
from geon_lab.primitives.solid_fitting.model import Model, extent, farthest, gap_between, near_pairs

TOUCHING = 0.008  # metres: a gap this narrow cannot be told from none
RESTING = 0.02  # metres between a part and a plane that it may rest on; cameras bend planes
# Things can touch a wall too, so facing up in the image is worth nearly one part that rests.
UPRIGHT_VOTE = 0.9
SIDE_BY_SIDE = 0.5  # of the shorter one's height: two parts that share more are beside each other


def is_same_plane(a: Plane, b: Plane) -> bool:
    """Say whether two planes, perhaps from two views, are one table or wall."""
    return a.normal @ b.normal > LEVEL and abs((b.point - a.point) @ a.normal) < RESTING


def find_supports(
    planes: Sequence[Plane], bodies: Sequence[Body], image_up: np.ndarray
) -> list[Support]:
    """Return the plane that most bodies rest on and then those parallel to it; or none at all."""
    best, most, standing = None, 0.0, []
    for body in bodies:
        if ground := body.cloud.ground:
            foot = farthest(body.model, -ground.normal)
            standing += [ground] if abs((foot - ground.point) @ ground.normal) < RESTING else []
    for plane in planes:
        resting = sum(is_same_plane(plane, ground) for ground in standing)
        if resting and (votes := resting + UPRIGHT_VOTE * plane.normal @ image_up) > most:
            best, most = plane, votes
    if best is None:
        return []
    level_planes = [p for p in planes if p is not best and p.normal @ best.normal > LEVEL]
    return [Support(plane.point, plane.normal) for plane in (best, *level_planes)]


def relate(models: Mapping[int, Model], up: np.ndarray) -> list[Relation]:
    """Relate each touching pair of parts, which are given by id."""
    ids, solids, relations = list(models), list(models.values()), []
    for i, j in np.argwhere(np.triu(near_pairs(solids, solids, TOUCHING), 1)).tolist():
        a, b = solids[i], solids[j]
        if gap_between(a, b) > TOUCHING:
            continue
        (a_low, a_high), (b_low, b_high) = extent(a, up), extent(b, up)
        shared = min(a_high, b_high) - max(a_low, b_low)
        if shared > SIDE_BY_SIDE * min(a_high - a_low, b_high - b_low):
            relations.append(Relation(ids[i], "beside", ids[j]))
        else:
            upper, lower = (i, j) if a_high > b_high else (j, i)
            relations.append(Relation(ids[upper], "on top of", ids[lower]))
    return relations
