import numpy as np
import pytest
import trimesh

from geon_lab.geometry.solids import SHAPES, Sphere
from geon_lab.simulation.noise import SR4000Model
from geon_lab.simulation.scenes import make_solid, simulate, suspended_scene, wall

BALL = Sphere(np.array([0.05, -0.03, 0.8]), 0.07)


@pytest.mark.parametrize(
    ("shape", "volume"),
    [("box", 2 * 4 * 3), ("cone", np.pi), ("cylinder", 3 * np.pi), ("sphere", 4 / 3 * np.pi)],
)
def test_meshes_are_closed_and_face_outwards(shape, volume):
    mesh = trimesh.Trimesh(*make_solid(shape, np.ones(3), np.eye(3), [1, 2], 3).mesh())
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(volume, rel=0.01)


def test_a_perfect_sensor_puts_points_on_the_solid_despite_its_lens():
    scene = simulate([BALL], [wall(1.1)], SR4000Model(noise=0, mixed_pixels=False))
    on_ball = scene.image.points[scene.part_map == 1]
    assert np.linalg.norm(on_ball - BALL.center, axis=1) == pytest.approx(0.07, abs=5e-4)
    assert scene.image.depth[scene.part_map == 0] == pytest.approx(1.1, abs=2e-4)


@pytest.mark.parametrize("distance", [1.0, 2.0])
def test_noise_grows_with_range_and_comes_in_14_bit_steps(distance):
    points = simulate([], [wall(distance)], rng=0).image.points
    assert points[52:92, 68:108, 2].std() == pytest.approx(0.004 * distance, rel=0.08)
    steps = np.linalg.norm(points, axis=-1) / (5 / 2**14)
    assert np.abs(steps - np.round(steps)).max() < 0.01


def test_only_edges_shed_points_between_the_solid_and_the_wall():
    def flying(mixed):
        depth = simulate([BALL], [wall(1.1)], SR4000Model(mixed_pixels=mixed), rng=0).image.depth
        return np.sum((depth > 0.85) & (depth < 1.05))

    assert flying(False) == 0
    assert 30 < flying(True) < 2 * np.pi * 22 * 1.5  # the outline is a circle of 22 pixels


def test_neither_size_nor_place_gives_a_suspended_shape_away():
    scenes = [suspended_scene(shape, rng=3) for shape in SHAPES]
    assert [scene.shapes[1] for scene in scenes] == list(SHAPES)
    assert len({tuple(scene.solids[0].center) for scene in scenes}) == 1
    assert len({scene.solids[0].radius for scene in scenes[1:]}) == 1
