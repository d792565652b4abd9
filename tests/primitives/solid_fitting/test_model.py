"""The model's formula and its refinement, against meshes and Open3D's ray caster."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from geon_lab.experiments.scenes.scene_scores import fit_errors
from geon_lab.geometry.camera import Camera
from geon_lab.primitives.solid_fitting.fitting import closed, with_ends
from geon_lab.primitives.solid_fitting.model import (
    FREE,
    UPRIGHT,
    Model,
    extent,
    farthest,
    gap_between,
    noise_along_normals,
    open_bounds,
    refine,
    residuals,
)
from geon_lab.primitives.solid_fitting.shapes import FITTED
from geon_lab.simulation.raycast import render

CAMERA = Camera(150, 150, 29.5, 29.5, 60, 60)
ROUND_SIDES = {
    "box": (np.inf, 0.0, 0.0),
    "cone": (0.05, 0.4, 0.0),
    "cylinder": (0.05, 0.0, 0.0),
    "sphere": (0.05, 0.0, 1.0),
}


def make(shape, origin=(0.01, 0, 0.8)):
    axes = Rotation.from_euler("xy", [50, 30], degrees=True).as_matrix()
    faces = Model(axes, np.array(origin, float), open_bounds(), *ROUND_SIDES[shape])
    return with_ends(faces, np.array([-0.03, -0.05, -0.04]), np.array([0.05, 0.06, 0.1]))


def seen(shape):
    """Return the points and normals that a perfect camera sees of a shape."""
    hits = render([FITTED[shape].solid(make(shape)).mesh()], CAMERA)
    points, is_hit = CAMERA.rays() * hits.depth[..., None], hits.ids > 0
    order = np.random.default_rng(0).permutation(is_hit.sum())
    return points[is_hit][order], hits.normals[is_hit][order].astype(float)


pytestmark = pytest.mark.parametrize("shape", FITTED)


def test_a_solids_mesh_lies_on_its_model(shape):
    model = make(shape)
    assert np.abs(residuals(model, FITTED[shape].solid(model).mesh().vertices)).max() < 3e-4
    assert residuals(model, model.origin[None])[0] < -0.02


def test_one_of_a_shapes_starts_leads_to_it(shape):
    points, normals = seen(shape)
    fits = [refine(start, points, 0.003, FREE) for start in FITTED[shape].starts(points, normals)]
    model, inliers = max((closed(faces, points, 0.003) for faces in fits), key=lambda fit: fit[1])
    errors = fit_errors(FITTED[shape].solid(model), FITTED[shape].solid(make(shape)))
    assert inliers > 0.97
    assert errors["center_mm"] < 5


def test_refining_recovers_a_nudged_model_despite_outliers(shape):
    model, points = make(shape), seen(shape)[0]
    points[::10, 2] -= 0.05
    turn = Rotation.from_euler("z", 4, degrees=True).as_matrix()
    nudged = model._replace(origin=model.origin + 0.003, axes=turn @ model.axes)
    refined = refine(nudged, points, 0.004, FREE)
    before, after = (np.mean(np.abs(residuals(m, points)) < 0.001) for m in (nudged, refined))
    assert before < 0.6 < 0.85 < after
    held = refine(nudged, points, 0.004, UPRIGHT)
    assert held.axes[:, 2] == pytest.approx(nudged.axes[:, 2], abs=1e-6)


def test_noise_along_the_rays_is_turned_to_lie_along_the_normals(shape):
    points, normals = seen(shape)
    along_rays = 0.002 * points / np.linalg.norm(points, axis=1, keepdims=True)
    expected = points + (along_rays * normals).sum(axis=1, keepdims=True) * normals
    moved = noise_along_normals(make(shape), points + along_rays, np.zeros(3))
    assert np.median(np.linalg.norm(moved - expected, axis=1)) < 3e-4


def test_extents_and_gaps_match_the_mesh(shape):
    model, direction = make(shape), np.array([0.6, 0, 0.8])
    along = FITTED[shape].solid(model).mesh().vertices @ direction
    assert extent(model, direction) == pytest.approx((along.min(), along.max()), abs=3e-4)
    for gap in (0.02, -0.01):
        ball = make("sphere", farthest(model, direction) + (0.05 + gap) * direction)
        assert gap_between(model, ball) == pytest.approx(max(gap, 0), abs=0.002)


def test_refining_moves_a_solids_two_ends_apart(shape):
    model = make(shape)._replace(taper=0.0, bulge=0.0)
    model = model._replace(bounds=make("box").bounds)
    ends = np.array([[x, y, z] for x in (-0.02, 0.02) for y in (-0.02, 0.02) for z in (-0.04, 0.1)])
    points = np.tile(ends, (10, 1)) @ model.axes.T + model.origin
    refined = refine(model.moved_out(1, 2, 0.004), points, 0.004, FREE)
    assert refined.lengths[2] == pytest.approx(0.14, abs=3e-4)
