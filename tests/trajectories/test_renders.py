import copy

import numpy as np
import pytest
from scipy import ndimage

from geon_lab.simulation.mesh_views import mesh_views
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories import ShapeFeatures
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.framing import frame_objects
from geon_lab.trajectories.left_out import left_out_answers
from geon_lab.trajectories.recognizer import ViewRecognizer


@pytest.fixture(scope="module")
def bracket():
    return mesh_views(part_mesh(31), heights=[10, 25], step=15, size=96)


@pytest.fixture(scope="module")
def from_mesh(bracket):
    images, angles, positions = bracket
    return ViewRecognizer().fit(images, ["bracket"] * len(images), angles, positions, rendered=True)


def painted(label, angle):
    """A red part under a lamp from the other side, at a height that was not rendered."""
    gray = Turntable(part_mesh(label), 17, 128).photograph(angle, np.random.default_rng(0))
    return (gray[..., None] * np.linspace(0.6, 1, 128)[:, None] * (1, 0.5, 0.3)).astype(np.uint8)


def test_a_mesh_stands_in_for_photographs(from_mesh, toy):
    for angle in (30, 70, 300):
        belief = from_mesh.observe(painted(31, angle))
        assert belief.name == "bracket" and belief.position.startswith("as modelled")
        assert angle_error(belief.angle, angle) < 8
    assert not from_mesh.observe(painted(11, 30)).known
    assert not from_mesh.observe(toy("can", 0)).known
    assert left_out_answers(from_mesh).empty


@pytest.mark.parametrize("mesh_first", [True, False])
def test_meshes_and_photographs_share_a_recognizer(
    from_mesh, bracket, views, toy, tmp_path, mesh_first
):
    if mesh_first:
        both = copy.deepcopy(from_mesh).partial_fit(*views(["can"], 45))
    else:
        images, angles, positions = bracket
        both = ViewRecognizer().fit(*views(["can"], 45))
        both.partial_fit(images, ["bracket"] * len(images), angles, positions, rendered=True)
    both.partial_fit(*views(["mug"], 45)).save(tmp_path / "both.npz")
    both = ViewRecognizer.load(tmp_path / "both.npz")
    shown = [painted(31, 70), toy("can", 70), toy("mug", 70), toy("jar", 70)]
    *beliefs, stranger = map(both.observe, shown)
    assert [belief.name for belief in beliefs] == ["bracket", "can", "mug"] and not stranger.known
    assert angle_error([belief.angle for belief in beliefs], 70).max() < 8
    assert set(left_out_answers(both)["label"]) == {"can", "mug"}


def test_shape_features_see_inner_edges_but_not_which_side_is_lit():
    plain = np.pad(np.full((80, 80), 120, np.uint8), 10)
    dark, bright, moved = plain.copy(), plain.copy(), plain.copy()
    dark[30:50, 25:45], bright[30:50, 25:45], moved[30:50, 55:75] = 60, 220, 60
    first, relit, other = ShapeFeatures().transform(frame_objects([dark, bright, moved]))
    assert np.linalg.norm(first - relit) < np.linalg.norm(first - other) / 4


def test_a_hair_and_a_dot_have_a_finite_shape():
    hair, dot = np.zeros((2, 300, 300), np.uint8)
    hair[150, 20:280], dot[100:104, 100:104] = 255, 255
    frames = frame_objects([hair, dot, ndimage.rotate(hair, 40, reshape=False)])
    assert np.isfinite(ShapeFeatures().transform(frames)).all()
