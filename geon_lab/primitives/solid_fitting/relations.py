"""Which way is up, what the parts stand on, which of them touch, and which is on top."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from geon_lab.geometry.planes import Plane
from geon_lab.primitives.parts import Relation, Support
from geon_lab.primitives.scene_model import IMAGE_UP, LEVEL
from geon_lab.primitives.solid_fitting.model import Model, extent, gap_between

TOUCHING = 0.008  # metres: a gap this narrow cannot be told from none
RESTING = 0.02  # metres between a part and a plane that it may rest on; cameras bend planes
# Things can touch a wall too, so facing up in the image is worth nearly one part that rests.
UPRIGHT_VOTE = 0.9
SIDE_BY_SIDE = 0.5  # of the shorter one's height: two parts that share more are beside each other


def find_supports(
    planes: Sequence[Plane], grounds: Sequence[Plane | None], models: Sequence[Model]
) -> list[Support]:
    """Return the plane that most parts rest on and then those parallel to it; or none at all."""
    best, most = None, 0.0
    for plane in planes:
        level = plane.point @ plane.normal
        resting = sum(
            abs(extent(model, plane.normal)[0] - level) < RESTING
            for model, ground in zip(models, grounds, strict=True)
            if ground is plane
        )
        if resting and (votes := resting + UPRIGHT_VOTE * plane.normal @ IMAGE_UP) > most:
            best, most = plane, votes
    if best is None:
        return []
    level_planes = [p for p in planes if p is not best and p.normal @ best.normal > LEVEL]
    return [Support(plane.point, plane.normal) for plane in (best, *level_planes)]


def relate(models: Sequence[Model], up: np.ndarray | None) -> list[Relation]:
    """Relate each touching pair; ``models[k - 1]`` is part k."""
    up = IMAGE_UP if up is None else up
    balls = [(model.center, np.linalg.norm(model.lengths) / 2) for model in models]
    relations = []
    for (i, a), (j, b) in combinations(enumerate(models), 2):
        clear = np.linalg.norm(balls[i][0] - balls[j][0]) - balls[i][1] - balls[j][1]
        if clear > TOUCHING or gap_between(a, b) > TOUCHING:
            continue
        (a_low, a_high), (b_low, b_high) = extent(a, up), extent(b, up)
        shared = min(a_high, b_high) - max(a_low, b_low)
        if shared > SIDE_BY_SIDE * min(a_high - a_low, b_high - b_low):
            relations.append(Relation(i + 1, "beside", j + 1))
        else:
            upper, lower = (i, j) if a_high > b_high else (j, i)
            relations.append(Relation(upper + 1, "on top of", lower + 1))
    return relations
