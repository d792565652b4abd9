from itertools import permutations

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

from geon_lab.geometry.camera import KINECT_CAMERA
from geon_lab.geometry.solids import Box
from geon_lab.simulation.noise import StereoModel
from geon_lab.simulation.other_shapes import Cup, Torus
from geon_lab.simulation.scenes import simulate, wall
from geon_lab.simulation.tabletop import arrange
from geon_lab.simulation.varied import random_primitive, varied_scene


@pytest.mark.parametrize("seed", range(8))
def test_arranged_solids_rest_on_something_and_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    solids = arrange([random_primitive(0.1, rng) for _ in range(6)], rng)
    corners = [solid.mesh().vertices for solid in solids]
    levels = np.array([0, *(points[:, 2].max() for points in corners)])
    assert all(np.abs(levels - points[:, 2].min()).min() < 1e-3 for points in corners)
    for a, b in permutations(corners, 2):
        faces = ConvexHull(a).equations
        assert (b @ faces[:, :3].T + faces[:, 3]).max(axis=1).min() > -1e-3


def test_stereo_noise_grows_with_the_square_of_distance():
    sensor = StereoModel(noise=0.003, step=1e-5)
    spreads = [np.nanstd(simulate([], [wall(z)], sensor, 0).image.depth) for z in (1, 2)]
    assert spreads == pytest.approx([0.003, 0.012], rel=0.05)


def test_a_stereo_shadow_falls_on_one_side_and_is_as_wide_as_the_disparity():
    plate = Box(np.array([0, 0, 1.0]), np.array([0.2, 0.2, 0.001]))
    lost = np.isnan(simulate([plate], [wall(2)], StereoModel(holes=0), 0).image.depth[240])
    assert lost[:320].sum() == pytest.approx(KINECT_CAMERA.fx * 0.075 * (1 - 1 / 2), abs=3)
    assert not lost[320:].any()


def test_a_torus_has_its_hole_and_a_cup_its_hollow():
    torus, cup = (trimesh.Trimesh(*s(np.zeros(3), 0.1, 0.04).mesh()) for s in (Torus, Cup))
    assert (torus.euler_number, cup.euler_number) == (0, 2)
    assert torus.volume == pytest.approx(2 * np.pi**2 * 0.08 * 0.02**2, rel=0.03)
    assert cup.volume < 0.3 * cup.convex_hull.volume


def test_a_seed_fixes_a_varied_scene():
    first, again, other = (varied_scene(seed).image.depth for seed in (1, 1, 2))
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)
