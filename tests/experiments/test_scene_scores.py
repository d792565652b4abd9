import numpy as np
import pytest

from geon_lab.experiments.scenes.scene_scores import IGNORED, fit_errors, score_scene, summarize
from geon_lab.geometry.solids import Cone, Cylinder
from geon_lab.primitives.scene_model import Part, SceneModel

TRUTH = np.repeat([1, 2, 3, 0, IGNORED], 10)[None]
SHAPES = {1: "box", 2: "cone", 3: "other"}


def scores(*parts):
    """Each part is (shape, first pixel, last pixel + 1) in one row of 50."""
    part_map = np.zeros_like(TRUTH)
    for k, (_, start, stop) in enumerate(parts, start=1):
        part_map[0, start:stop] = k
    scene = SceneModel(part_map, [Part(k, p[0], 1.0) for k, p in enumerate(parts, start=1)])
    summary = summarize([score_scene(scene, TRUTH, SHAPES, least_pixels=10)])
    return [round(summary[name]) for name in ("named", "whole", "tight", "precision")]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([("box", 0, 10), ("cone", 10, 20)], [100, 100, 100, 100]),
        ([("box", 0, 4), ("box", 4, 8), ("cone", 10, 18)], [100, 50, 0, 33]),  # faces, not solids
        ([("box", 0, 4), ("sphere", 10, 20)], [0, 0, 0, 0]),  # "no part" wins the vote
        ([("box", 0, 10), ("cone", 10, 28), ("box", 40, 50)], [100, 100, 100, 100]),  # unscored
        ([("box", 0, 10), ("cone", 10, 20), ("box", 30, 40)], [100, 100, 100, 67]),  # the table
    ],
)
def test_scores_of_cases_that_can_be_counted_by_eye(parts, expected):
    assert scores(*parts) == expected


def test_a_cylinder_may_point_either_way_but_a_cone_may_not():
    up, center = np.array([0, 0, 1.0]), np.zeros(3)
    for solid, degrees in [(Cylinder, 0), (Cone, 180)]:
        errors = fit_errors(solid(center, 0.052, 0.1, -up), solid(center, 0.05, 0.1, up))
        assert (errors["axis_degrees"], errors["radius_mm"]) == pytest.approx((degrees, 2))
