"""The fused kernels against plain geometry: meshes, and Open3D's ray caster."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from geon_lab.experiments.scenes.scene_scores import fit_errors
from geon_lab.geometry.camera import Camera
from geon_lab.primitives.solid_fitting import distance
from geon_lab.primitives.solid_fitting.distance import (
    BOX,
    CONE,
    CYLINDER,
    HIGH,
    LOW,
    ORIGIN,
    SPHERE,
)
from geon_lab.simulation.raycast import render

CAMERA = Camera(150, 150, 29.5, 29.5, 60, 60)


@pytest.fixture(params=[BOX, CONE, CYLINDER, SPHERE])
def model(request):
    kind, axes = request.param, Rotation.from_euler("xy", [50, 30], degrees=True).as_matrix()
    model = distance.open_model(kind, axes, np.array([0.01, 0, 0.8]), 0.05, 0.4 * (kind == CONE))
    if kind == BOX:
        model[LOW], model[HIGH] = [-0.03, -0.05, -0.04], [0.05, 0.06, 0.1]
    elif kind != SPHERE:
        model[LOW, 2], model[HIGH, 2] = -0.04, 0.1 if kind == CYLINDER else np.inf
    return model


def test_a_solids_mesh_lies_on_its_model(model):
    vertices = distance.solid_from_model(model).mesh().vertices
    assert np.abs(distance.distances(model, vertices)).max() < 3e-4
    assert distance.distances(model, model[[ORIGIN]])[0] < -0.02


def test_rays_hit_where_the_ray_caster_says(model):
    expected = render([distance.solid_from_model(model).mesh()], CAMERA).depth.ravel()
    hits = np.array([distance.first_hit(model, a, b) for a, b, _ in CAMERA.rays().reshape(-1, 3)])
    assert np.sum(np.isfinite(hits) != np.isfinite(expected)) <= 4
    assert np.nanmedian(np.abs(hits - expected)) < 3e-4


def test_refining_recovers_a_nudged_model_despite_outliers(model):
    solid = distance.solid_from_model(model)
    points = (CAMERA.rays() * render([solid.mesh()], CAMERA).depth[..., None]).reshape(-1, 3)
    points = points[np.isfinite(points[:, 2])]
    points[::10, 2] -= 0.05
    nudged = model.copy()
    nudged[ORIGIN] += 0.003
    nudged[:3] = nudged[:3] @ Rotation.from_euler("z", 4, degrees=True).as_matrix()
    refined = distance.refine(nudged, points, 0.004, 10)
    assert (
        distance.agreement(nudged, points, 0.002)
        < 0.6
        < 0.85
        < distance.agreement(refined, points, 0.002)
    )
    assert fit_errors(distance.solid_from_model(refined), solid).get("axis_degrees", 0) < 0.5


def test_extents_and_gaps_match_the_mesh(model):
    direction = np.array([0.6, 0, 0.8])
    along = distance.solid_from_model(model).mesh().vertices @ direction
    assert distance.extent(model, direction) == pytest.approx((along.min(), along.max()), abs=3e-4)
    for gap in (0.02, -0.01):
        center = distance.farthest(model, direction) + (0.03 + gap) * direction
        ball = distance.open_model(SPHERE, np.eye(3), center, 0.03, 0.0)
        assert distance.gap_between(model, ball) == pytest.approx(max(gap, 0), abs=0.002)
