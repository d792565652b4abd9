"""Several views of simulated objects, whose solids and poses are known."""

from functools import cache

import numpy as np
import pytest

import geon_lab as gl
from geon_lab.experiments.scenes.model_scores import POSES, STANDS, TOUR, as_reported, score_model
from geon_lab.geometry.camera import KINECT_CAMERA
from geon_lab.geometry.poses import nudged, pose_errors, transformed
from geon_lab.plots.scenes import overview
from geon_lab.primitives.solid_fitting.memory import MOST_VIEWS
from geon_lab.simulation.built import BUILT, built_object
from geon_lab.simulation.draws import turn
from geon_lab.simulation.scenes import simulate, wall
from geon_lab.simulation.tabletop import camera_pose, view_from

UP = np.array([0, 0, 1.0])
CAN = gl.Cylinder(np.array([0.12, 0.05, 0.06]), 0.035, 0.12, UP)
BALL = gl.Sphere(np.array([-0.05, -0.13, 0.04]), 0.04)
CARTON = gl.Box(np.array([-0.08, 0.08, 0.04]), np.array([0.13, 0.07, 0.08]), turn(yaw=0.4))
CROWD = (CAN, BALL, CARTON)


@cache
def built(kind):
    return tuple(built_object(kind, np.random.default_rng(1)))


@cache
def seen(solids, stand):
    return view_from(POSES[stand], solids, stand).image


@cache
def fused(solids, *stands):
    if len(stands) == 1:
        return gl.find_primitives(seen(solids, stands[0]), POSES[stands[0]])
    pose = as_reported(POSES[stands[-1]], np.random.default_rng(len(stands)))
    return gl.find_primitives(seen(solids, stands[-1]), pose, fused(solids, *stands[:-1]))


def test_four_views_give_exact_and_measured_models_whose_limits_hold():
    counts = [score_model(fused(built(kind), *TOUR), built(kind)) for kind in BUILT]
    total = {name: sum(row[name] for row in counts) for name in counts[0]}
    assert total["exact"] >= len(BUILT) - 1
    assert total["measured"] >= 0.85 * total["solids"]
    assert total["held"] >= 0.93 * total["sizes"]


def test_the_scores_notice_a_missing_part_and_a_wrong_size():
    solids = built("arch")
    scene = fused(solids, *TOUR)
    assert score_model(scene, solids)["joined"] == 2
    taller = gl.Cylinder(solids[0].center, solids[0].radius, solids[0].height + 0.02, UP)
    assert score_model(scene, [taller, *solids[1:]])["measured"] == 2
    assert not score_model(scene, [*solids, BALL])["exact"]


def test_a_pose_only_moves_one_views_parts_into_the_world():
    alone, placed = gl.find_primitives(seen(CROWD, 0)), fused(CROWD, 0)
    np.testing.assert_array_equal(alone.part_map, placed.part_map)
    for here, there in zip(alone.parts, placed.parts, strict=True):
        assert transformed(here.solid.center, POSES[0]) == pytest.approx(
            there.solid.center, abs=1e-4
        )
    assert placed.up == pytest.approx(UP, abs=0.01)
    corners = [scene.parts[0].solid.center for scene in (alone, placed)]
    assert alone.upright(corners[0]) == pytest.approx(placed.upright(corners[1]), abs=1e-3)


def test_ids_last_and_the_earlier_scene_is_left_as_it_was():
    first = fused(CROWD, 0)
    before = first.to_json()
    second = fused(CROWD, 0, 4)
    assert first.to_json() == before
    assert {p.id: p.shape for p in second.parts} == {p.id: p.shape for p in first.parts}
    again = gl.find_primitives(seen(CROWD, 4), second.poses[1], first)
    np.testing.assert_array_equal(again.part_map, second.part_map)
    ball = next(part.id for part in first.parts if part.shape == "sphere")
    on_ball = view_from(POSES[4], CROWD, 4).part_map == 2
    assert np.mean(second.part_map[on_ball] == ball) > 0.85


def test_a_pose_that_is_a_centimetre_out_is_refined():
    given = nudged(POSES[2], np.array([0.005, -0.005, 0.008, 0.008, -0.006, 0.005]))
    metres, degrees = pose_errors(
        gl.find_primitives(seen(CROWD, 2), given, fused(CROWD, 0)).poses[1], POSES[2]
    )
    assert metres < 0.003
    assert degrees < 0.25


def test_a_part_that_a_later_view_sees_through_is_dropped():
    scene = gl.find_primitives(seen((CAN, CARTON), 2), POSES[2], fused(CROWD, 0))
    assert sorted(part.shape for part in scene.parts) == ["box", "cylinder"]


def test_a_hidden_depth_has_wide_limits_that_the_next_view_narrows():
    carton = gl.Box(np.array([0, 0, 0.1]), np.array([0.12, 0.09, 0.2]))
    front = camera_pose(0, 3, height=0.1)
    first = gl.find_primitives(view_from(front, [carton], 0).image, front)
    (part,) = first.parts
    assert "edge_3" in part.guessed
    assert part.limits["edge_3"][0] < 0.02 < 0.09 < part.limits["edge_3"][1]
    stand = first.next_view([front, *POSES]) - 1
    assert STANDS[stand][0] != 0
    (part,) = gl.find_primitives(seen((carton,), stand), POSES[stand], first).parts
    assert 0.075 < part.limits["edge_3"][0] < 0.09 < part.limits["edge_3"][1] < 0.115


def test_the_planner_stops_and_takes_no_pose_that_faces_away():
    assert fused(built("snowman"), *TOUR).next_view(POSES) is None
    away = nudged(POSES[12], np.array([0, 0, np.pi, 0, 0, 0]))
    assert fused(built("stool"), 0).next_view([POSES[0], away, POSES[12]]) == 2
    assert fused(built("stool"), 0).next_view([]) is None
    assert POSES[fused((), 0).next_view(POSES)][1, 3] > 0  # an empty table, from its far side


def test_many_views_are_remembered_in_a_bounded_space():
    scene = fused(CROWD, *[0, 2, 4] * 4)
    assert (len(scene.poses), len(scene.memory.views)) == (12, MOST_VIEWS)
    assert max(len(part.sightings) for part in scene.memory.parts) <= MOST_VIEWS
    assert score_model(scene, CROWD)["measured"] == len(scene.parts) == 3


def test_a_view_without_a_pose_is_registered():
    scene = gl.find_primitives(seen(CROWD, 2), after=fused(CROWD, 0))
    metres, degrees = pose_errors(scene.poses[1], POSES[2])
    assert (metres < 0.01, degrees < 1, len(scene.parts)) == (True, True, 3)


@pytest.mark.parametrize("solids", [(), (CAN,), (CARTON,), built("stool"), built("lamp")])
def test_a_symmetric_scene_is_not_registered_by_a_guess(solids):
    with pytest.raises(gl.InputError, match="needs a pose"):
        gl.find_primitives(seen(solids, 2), after=fused(solids, 0))


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (POSES[2][:3], "4×4"),
        ("left", "4×4"),
        (POSES[2] * np.nan, "finite"),
        (POSES[2].T, "transposed"),
        (POSES[2] @ np.diag([1, 1, -1, 1]), "mirrors"),
        (POSES[2] @ np.diag([2, 2, 2, 1]), "stretches"),
        (nudged(POSES[2], np.append([0, 0, 0], 999 * POSES[2][:3, 3])), "in metres"),
        (POSES[4], "contradicts"),
    ],
)
def test_a_wrong_pose_is_refused_with_its_cause(pose, cause):
    with pytest.raises(gl.InputError, match=cause):
        gl.find_primitives(seen(CROWD, 2), pose, fused(CROWD, 0))


@pytest.mark.parametrize("misread", [np.linalg.inv, lambda pose: pose @ np.diag([1, -1, -1, 1])])
@pytest.mark.parametrize("stand", [1, 2, 4])
def test_poses_of_another_convention_are_refused(misread, stand):
    first = gl.find_primitives(seen(CROWD, 0), misread(POSES[0]))
    with pytest.raises(gl.InputError, match="z forward"):
        gl.find_primitives(seen(CROWD, stand), misread(POSES[stand]), first)


def test_a_view_of_another_place_adds_its_parts_and_keeps_the_others():
    aside = nudged(POSES[0], np.array([0, 0, 0, 2.0, 0, 0]))
    scene = gl.find_primitives(seen((BALL,), 0), aside, fused(CROWD, 0))
    assert [part.id for part in scene.parts] == [1, 2, 3, 4]
    assert scene.parts[3].solid.center == pytest.approx([1.95, -0.13, 0.04], abs=0.005)


def test_a_blank_view_changes_no_part():
    blank = gl.RangeImage.from_depth(np.zeros((480, 640)), KINECT_CAMERA, 1.0)
    scene = gl.find_primitives(blank, POSES[2], fused(CROWD, 0))
    assert [part.shape for part in scene.parts] == [part.shape for part in fused(CROWD, 0).parts]
    assert not scene.part_map.any()


def test_limits_and_poses_are_saved_but_the_depths_are_not(tmp_path):
    scene = fused(CROWD, 0, 4)
    scene.save(tmp_path)
    loaded = gl.SceneModel.load(tmp_path)
    np.testing.assert_allclose(loaded.poses, scene.poses, atol=1e-12)
    assert [part.limits for part in loaded.parts] == [part.limits for part in scene.parts]
    with pytest.raises(gl.InputError, match="saved scene"):
        gl.find_primitives(seen(CROWD, 2), POSES[2], loaded)


def test_outlines_are_drawn_where_the_latest_view_shows_the_parts():
    scene = fused(CROWD, 0, 4)
    parts = overview(scene.image, scene).axes[1]
    ends = np.vstack([line for outline in parts.collections for line in outline.get_segments()])
    assert (ends > -5).all()
    assert (ends < np.flip(parts.images[0].get_array().shape[:2]) + 5).all()


def test_an_empty_scene_says_why():
    assert "4 cm to 1 m" in repr(gl.find_primitives(simulate([], [wall(1.0)], rng=0).image))
