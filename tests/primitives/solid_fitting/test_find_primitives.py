"""The shipped recogniser, on scenes whose answer is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import geon_lab as gl
from geon_lab.experiments.scenes import scene_sets
from geon_lab.experiments.scenes.scene_scores import fit_errors, score_scene, summarize, true_sizes
from geon_lab.primitives.recognizer import SHIPPED
from geon_lab.primitives.solid_fitting.segmenting import SHIPPED_SEGMENTER
from geon_lab.simulation.noise import REALSENSE, SR4000Model, StereoModel
from geon_lab.simulation.scenes import simulate, wall
from geon_lab.simulation.tabletop import moved, viewpoint
from geon_lab.simulation.varied import random_misfit

UP = np.array([0, 0, 1.0])


def box(x, y, z, *size):
    return gl.Box(np.array([x, y, z + size[2] / 2]), np.array(size))


def can(x, y, z, radius, height):
    return gl.Cylinder(np.array([x, y, z + height / 2]), radius, height, UP)


def view(solids, sensor=None, distance=0.85, roll=0, table=True, yaw=20, elevation=35):
    rotation, shift = viewpoint(solids, distance, elevation, roll)
    rotation = rotation @ Rotation.from_euler("z", yaw, degrees=True).as_matrix()
    backdrop = [moved(box(0, 0, -0.04, 4, 4, 0.04), rotation, shift)] if table else []
    return simulate([moved(s, rotation, shift) for s in solids], backdrop, sensor, rng=0)


def found_whole(truth):
    """Find the parts, and require one for each solid and no more."""
    scene = gl.find_primitives(truth.image)
    objects, _ = score_scene(scene, *scene_sets.labelled(truth)[1:4], least_pixels=1)
    assert [row["whole"] for row in objects] == [True] * len(truth.solids)
    assert len(scene.parts) == len(truth.solids)
    return scene


def scores(scenes):
    return summarize([score_scene(gl.find_primitives(image), *truth) for image, *truth in scenes])


@pytest.mark.parametrize("roll", [0, 90, 200])
def test_a_cone_on_a_cylinder_of_its_own_radius_is_described_at_any_roll(roll):
    cone = gl.Cone(np.array([0, 0, 0.18]), 0.05, 0.12, UP)
    scene = found_whole(view([can(0, 0, 0, 0.05, 0.12), cone], roll=roll))
    assert scene.describe() == ["a cone on top of a cylinder"]


@pytest.mark.parametrize(
    ("solids", "description"),
    [
        (
            [can(-0.05, 0, 0, 0.05, 0.15), can(0.05, 0, 0, 0.05, 0.15)],
            ["a cylinder beside a cylinder"],
        ),
        (
            [box(-0.05, 0, 0, 0.1, 0.1, 0.15), box(0.05, 0.02, 0, 0.1, 0.1, 0.15)],
            ["a box beside a box"],
        ),
        (
            [box(0, 0, 0, 0.2, 0.18, 0.08), box(0, 0, 0.08, 0.1, 0.1, 0.1)],
            ["a box on top of a box"],
        ),
        ([can(-0.08, 0, 0, 0.05, 0.15), can(0.08, 0, 0, 0.05, 0.15)], ["a cylinder"] * 2),
    ],
)
def test_objects_of_one_shape_are_separate_and_related_only_if_they_touch(solids, description):
    assert found_whole(view(solids)).describe() == description


def test_the_two_ends_of_something_half_hidden_are_one_part_of_full_length():
    roll = gl.Cylinder(np.array([0, 0.1, 0.04]), 0.04, 0.35, np.array([1.0, 0, 0]))
    scene = found_whole(view([roll, box(0, 0, 0, 0.08, 0.06, 0.2)]))
    assert scene.to_frame()["height"].max() == pytest.approx(0.35, abs=0.02)


def test_a_cone_on_a_box_that_shows_one_face_is_not_continued_to_the_table():
    cone = gl.Cone(np.array([0, 0, 0.24]), 0.055, 0.14, UP)
    truth = view([box(0, 0, 0, 0.086, 0.108, 0.17), cone], StereoModel(), 1.0, yaw=0, elevation=20)
    assert found_whole(truth).to_frame()["height"].max() == pytest.approx(0.14, abs=0.01)


@pytest.mark.parametrize(("step", "noise"), [(0.03, 0), (0.03, 0.005), (0.017, 0)])
def test_depth_from_whole_pixels_of_disparity(step, noise):
    ball = gl.Sphere(np.array([-0.2, 0, 0.06]), 0.06)
    solids = [can(0, 0, 0, 0.045, 0.16), box(0.2, 0, 0, 0.14, 0.1, 0.09), ball]
    camera = gl.Camera(450, 450, 319.5, 199.5, 640, 400)
    scene = found_whole(view(solids, StereoModel(noise, step, camera=camera), 0.8))
    assert min(part.confidence for part in scene.parts) > 0.9
    assert sorted(scene.to_frame()["radius"].dropna()) == pytest.approx([0.045, 0.06], abs=0.004)


def test_a_can_whose_foot_is_hidden_is_completed_down_to_the_table():
    scene = found_whole(view([can(0, 0.09, 0, 0.04, 0.22), box(0, 0, 0, 0.24, 0.06, 0.13)], yaw=0))
    assert scene.to_frame()["height"].max() == pytest.approx(0.22, abs=0.01)


@pytest.mark.parametrize(
    ("solid", "distance", "sensor", "table"),
    [
        (box(0, 0, 0, 0.6, 0.45, 0.4), 1.9, SR4000Model(), True),
        (box(0, 0, 0, 0.3, 0.2, 0.1), 0.9, StereoModel(), False),
        (gl.Sphere(np.array([0, 0, 0.02]), 0.02), 0.45, REALSENSE, True),
    ],
)
def test_sizes_from_4_to_60_cm_on_each_kind_of_sensor(solid, distance, sensor, table):
    truth = view([solid], sensor, distance, table=table)
    (part,) = found_whole(truth).parts
    # The far edge of a top that is seen at a slant loses a row of pixels or two.
    assert max(fit_errors(part.solid, truth.solids[0]).values()) < 10 * distance
    for name, size in true_sizes(part.solid, truth.solids[0]).items():
        assert part.limits[name][0] <= size <= part.limits[name][1]


@pytest.mark.parametrize("roll", [0, 90, 200])
def test_up_is_the_tables_normal_at_any_roll(roll):
    truth = view([box(0, 0, 0, 0.2, 0.18, 0.08), can(0, 0, 0.08, 0.04, 0.1)], roll=roll)
    scene = found_whole(truth)
    assert scene.up @ truth.solids[1].axis > 0.999
    assert len(scene.supports) == 1
    assert scene.objects == [[1, 2]]


def test_nothing_is_up_in_mid_air():
    scene = found_whole(simulate([gl.Sphere(0.8 * UP, 0.06)], [wall(1.2)], rng=0))
    assert (scene.up, list(scene.supports)) == (None, [])


def test_from_straight_above_a_can_has_its_size_and_a_stack_its_order():
    solids = [can(0, 0, 0.06, 0.03, 0.14), box(0, 0, 0, 0.2, 0.15, 0.06)]
    scene = found_whole(view(solids, StereoModel(), elevation=90))
    assert scene.describe() == ["a cylinder on top of a box"]
    assert scene.to_frame().loc[2, ["radius", "height"]].tolist() == pytest.approx(
        [0.03, 0.14], abs=0.006
    )


def test_boxes_2_cm_apart_are_two():
    twins = [box(x, 0, 0, 0.1, 0.1, 0.15) for x in (-0.06, 0.06)]
    assert found_whole(view(twins, StereoModel())).describe() == ["a box"] * 2


def test_a_small_table_is_no_part_and_swallows_nothing():
    solids = [can(0.05, 0, 0, 0.035, 0.12), box(-0.08, 0, 0, 0.08, 0.06, 0.1)]
    legs = [box(x, y, -0.45, 0.03, 0.03, 0.43) for x in (-0.2, 0.2) for y in (-0.17, 0.17)]
    room = [box(0, 0, -0.02, 0.46, 0.4, 0.02), *legs, box(0, 0, -0.5, 9, 9, 0.05)]
    pose = viewpoint(solids, 1.0, 35)
    parts, backdrop = ([moved(s, *pose) for s in group] for group in (solids, room))
    found_whole(simulate(parts, backdrop, StereoModel(), rng=0))


def test_a_size_that_runs_out_of_the_frame_is_called_guessed():
    truth = view([box(0, 0, 0, 0.3, 0.1, 0.07)], StereoModel())
    assert "edge_1" not in gl.find_primitives(truth.image).parts[0].guessed
    assert "edge_1" in gl.find_primitives(truth.image.crop(np.s_[:], np.s_[:370])).parts[0].guessed


def test_none_of_300_balls_vanishes():
    places = np.mgrid[:20, :15].reshape(2, -1).T * 0.06 - [0.57, 0.42]
    balls = [gl.Sphere(np.array([x, y, 1.0]), 0.024) for x, y in places]
    scene = gl.find_primitives(simulate(balls, [wall(1.024)], StereoModel(), rng=0).image)
    assert len(scene.parts) > 295


def test_tables_and_walls_are_not_parts():
    for truth in view([]), view([], StereoModel(), 0.4), simulate([], [wall(0.3)], rng=0):
        scene = gl.find_primitives(truth.image)
        assert not scene.parts
        assert not scene.part_map.any()


def test_what_no_primitive_fits_is_seldom_a_confident_part():
    rng, sure = np.random.default_rng(0), 0
    for _ in range(20):
        lump = moved(random_misfit(0.16, rng), Rotation.random(rng=rng).as_matrix(), 0.8 * UP)
        scene = gl.find_primitives(simulate([lump], [wall(1.2)], rng=rng).image)
        sure += any(part.confidence > 0.8 for part in scene.parts)
    assert sure <= 2


def test_simulated_tabletops_are_found_and_measured():
    result = scores(scene_sets.simulated_scenes("tabletop", 60, seed=1))
    assert min(result["named"], result["whole"], result["precision"]) >= 96
    assert result["tight"] >= 92
    assert result["radius_mm"] < 1.5
    assert result["axis_degrees"] < 1


def test_real_kinect_scenes(real_data):
    real_data("range/osd")
    result = scores(map(scene_sets.osd_scene, scene_sets.osd_names("learn")[::2]))
    assert min(result[name] for name in ("named", "whole", "tight", "precision")) >= 95


def test_real_sr4000_cartons_are_boxes_and_the_floor_is_nothing(real_data):
    scene = gl.find_primitives(gl.read_range_image(real_data("range/sr4000/d1_0280.dat")))
    shapes = {part.id: part.shape for part in scene.parts}
    front, top, side, far, floor = scene.part_map[[120, 92, 115, 40, 110], [28, 38, 53, 60, 120]]
    assert front == top == side != far
    assert (shapes[front], shapes[far], floor) == ("box", "box", 0)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.sampled_from([0, 1e-3, 1]))
def test_any_image_gives_a_consistent_model(height, width, missing, noise):
    rng = np.random.default_rng(height * width)
    depth = 1 + noise * rng.random((height, width)) - 0.1 * (np.arange(width) % 20 > 8)
    depth[rng.random(depth.shape) < missing**3] = np.nan
    scene = gl.find_primitives(gl.RangeImage.from_depth(depth, gl.Camera(200, 200, 10, 10)))
    assert scene.part_map.shape == depth.shape
    assert set(np.unique(scene.part_map)) - {0} == {part.id for part in scene.parts}
    assert not scene.part_map[np.isnan(depth)].any()


def test_a_bare_array_is_refused_with_advice():
    with pytest.raises(ValueError, match="from_depth"):
        gl.find_primitives(np.ones((20, 20)))


def test_the_shipped_files_are_small():
    assert SHIPPED.stat().st_size + SHIPPED_SEGMENTER.stat().st_size < 5e6
