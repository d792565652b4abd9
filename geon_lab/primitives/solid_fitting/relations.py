"""Which parts touch, and which of each pair is on top."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from geon_lab.primitives.scene_model import Relation
from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.distance import HIGH, ORIGIN

TOUCHING = 0.008  # metres: a gap this narrow cannot be told from none


def upward(planes: Sequence[np.ndarray], models: Sequence[np.ndarray]) -> np.ndarray:
    """Return the normal of the plane that most parts rest on or, without one, the image's up."""
    best, most = np.array([0.0, -1.0, 0.0]), 0.0
    for plane in planes:
        normal = plane[2]
        level = normal @ plane[ORIGIN] + plane[HIGH, 2]
        resting = sum(abs(distance.extent(model, normal)[0] - level) < 0.02 for model in models)
        # Things can touch a wall too, so a tie goes to the plane that faces up in the image.
        if resting and resting + 0.9 * -normal[1] > most:
            best, most = normal, resting + 0.9 * -normal[1]
    return best


def relate(models: Sequence[np.ndarray], up: np.ndarray) -> list[Relation]:
    """Relate each touching pair; ``models[k - 1]`` is part k."""
    relations = []
    for (i, a), (j, b) in combinations(enumerate(models, start=1), 2):
        if distance.gap_between(a, b) > TOUCHING:
            continue
        (a_low, a_high), (b_low, b_high) = distance.extent(a, up), distance.extent(b, up)
        shared = min(a_high, b_high) - max(a_low, b_low)
        if shared > 0.5 * min(a_high - a_low, b_high - b_low):
            relations.append(Relation(i, "beside", j))
        else:
            upper, lower = (i, j) if a_high > b_high else (j, i)
            relations.append(Relation(upper, "on top of", lower))
    return relations
