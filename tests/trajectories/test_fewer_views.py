import itertools

import numpy as np
import pytest

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.fst import FSTClassifier
from geon_lab.trajectories.manifold import FeatureSpaceManifold
from geon_lab.trajectories.vertices import adapt_vertices, choose_views


def error(vertices, vertex_angles, features, angles):
    fst = FSTClassifier(True).fit(vertices, [0] * len(vertices), vertex_angles)
    return np.sum((features - fst.point_at(0, angles)) ** 2)


@pytest.mark.parametrize("n", [2, 4, 9])
def test_chosen_views_beat_every_other_choice(n):
    rng = np.random.default_rng(n)
    features, angles = rng.normal(size=(9, 3)), rng.uniform(0, 360, 9)
    choices = [list(choice) for choice in itertools.combinations(range(9), n)]
    best = min(choices, key=lambda k: error(features[k], angles[k], features, angles))
    assert sorted(choose_views(features, angles, n)) == best


def test_adapting_recovers_vertices_that_were_never_seen():
    vertices, knots = np.random.default_rng(0).normal(size=(4, 3)), [20, 100, 200, 300]
    angles = np.arange(5, 360, 10)
    features = FSTClassifier().fit(vertices, [0] * 4, knots).point_at(0, angles)
    assert adapt_vertices(features, angles, knots) == pytest.approx(vertices)
    with pytest.raises(ValueError, match="too few views"):
        adapt_vertices(features[:3], angles[:3], knots)


def test_the_manifold_interpolates_both_angles_across_the_seam():
    def tube(angles, depressions):
        return np.c_[np.cos(np.radians(angles)), np.sin(np.radians(angles)), depressions / 30]

    angles, depressions = np.tile(np.arange(0, 360, 10), 2), np.repeat([10.0, 40], 36)
    manifold = FeatureSpaceManifold().fit(tube(angles, depressions), [0] * 72, angles, depressions)
    found = manifold.project(tube([355, 123, 40], np.array([17, 33, 70])))
    assert angle_error(found.angles, [355, 123, 40]).max() < 0.1
    assert found.depressions == pytest.approx([17, 33, 40])
    assert found.distances == pytest.approx([0, 0, 1], abs=0.005)
    with pytest.raises(ValueError, match="two depressions"):
        manifold.fit(tube(angles, depressions), [0] * 72, angles, [10] * 72)
