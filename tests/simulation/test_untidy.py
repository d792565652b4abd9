import numpy as np
import pytest
from untidy import household
from untidy.pile import Pile
from untidy.scenes import MAKERS, SETTINGS, untidy_scene


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_scene_repeats_and_its_labels_lie_on_its_solids(setting):
    scenes = [untidy_scene(seed, setting) for seed in range(4)]
    np.testing.assert_array_equal(scenes[0].image.depth, untidy_scene(0, setting).image.depth)
    is_inside = []
    for scene in scenes:
        for k, solid in enumerate(scene.solids, start=1):
            points = scene.image.points[(scene.part_map == k) & (scene.image.depth > 0)]
            reach = np.linalg.norm(solid.mesh().vertices - solid.center, axis=1).max()
            is_inside += list(np.linalg.norm(points - solid.center, axis=1) < reach + 0.02)
    assert np.mean(is_inside) > 0.9


def test_an_unknown_setting_is_named():
    with pytest.raises(ValueError, match="choose from table"):
        untidy_scene(0, "moon")


@pytest.mark.parametrize("maker", MAKERS)
def test_a_things_mesh_is_as_tall_as_its_solid(maker):
    for seed in range(20):
        solid, mesh = maker(0.1, np.random.default_rng(seed))
        heights = [np.ptp(each.vertices[:, 2]) for each in (mesh, solid.mesh())]
        assert heights[0] == pytest.approx(heights[1], rel=0.25)


def test_things_rest_on_the_plane_or_on_each_other():
    rng = np.random.default_rng(0)
    pile = Pile(np.array([0.3, 0.3]), rng)
    pile.scatter(household.carton(0.15, rng), tilt=0)
    pile.stack(household.cap(0.04, rng), pile.things[0], neatly=True)
    below, above = (thing.mesh.vertices[:, 2] for thing in pile.things)
    assert below.min() == pytest.approx(0, abs=0.002)
    assert above.min() == pytest.approx(below.max(), abs=0.004)
