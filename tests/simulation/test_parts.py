import numpy as np
import pytest
import trimesh

from geon_lab.simulation.parts import LABELS, part_mesh, read_mesh
from geon_lab.simulation.shading import Turntable


@pytest.mark.parametrize("label", LABELS)
def test_each_part_is_one_solid_at_rest(label):
    mesh = trimesh.Trimesh(*part_mesh(label), process=False)
    assert mesh.is_volume and mesh.body_count == 1
    feet = mesh.vertices[mesh.vertices[:, 2] < mesh.bounds[0, 2] + 1e-6, :2]
    assert (feet.min(axis=0) < mesh.center_mass[:2]).all()
    assert (feet.max(axis=0) > mesh.center_mass[:2]).all()


def test_a_socket_differs_front_to_back_but_not_side_to_side():
    front, left, back, right = (Turntable(part_mesh(11)).render(a) / 1 for a in (0, 90, 180, 270))
    assert np.abs(left - right).mean() < 0.1 < 1 < np.abs(front - back).mean()


def test_photographs_are_seeded_and_their_faults_scale():
    table = Turntable(part_mesh(31), size=80)
    a, b, clean = (table.photograph(20, np.random.default_rng(0), size) for size in (1, 1, 0))
    assert np.array_equal(a, b) and not np.array_equal(a, clean)
    assert np.mean(clean != table.render(20)) < 0.001


@pytest.mark.parametrize("file_type", ["stl", "stl_ascii", "obj"])
def test_a_cad_file_renders_alike_in_any_unit_place_winding_and_axes(tmp_path, file_type):
    vertices, triangles = part_mesh(41)
    y_up = np.roll(vertices, -1, axis=1) * 1000 + 300
    path = tmp_path / f"part.{file_type[:3].upper()}"
    trimesh.Trimesh(y_up, triangles[:, ::-1]).export(path, file_type=file_type)
    read, drawn = (Turntable(m, size=80).render(40) for m in (read_mesh(path, "y"), part_mesh(41)))
    assert np.abs(read / 1 - drawn).mean() < 0.2


@pytest.mark.parametrize("name", ["part.stl", "part.obj", "part.step"])
def test_a_file_without_a_surface_is_named(tmp_path, name):
    (tmp_path / name).write_text("not a mesh")
    with pytest.raises(ValueError, match=name):
        read_mesh(tmp_path / name)


def test_thin_walls_show_front_and_back_obliquely():
    def cue(angle, thin_walls):
        table = Turntable(part_mesh(11, thin_walls=thin_walls), size=100)
        return np.abs(table.render(angle) / 1 - table.render(angle + 180)).mean()

    assert cue(30, True) > cue(0, True) and cue(30, False) < cue(0, False)


def test_a_padded_stl_opens_and_a_ply_that_is_cut_short_does_not(tmp_path):
    ball = trimesh.creation.icosphere(1)
    (tmp_path / "ball.stl").write_bytes(ball.export(file_type="stl") + bytes(12))
    assert len(read_mesh(tmp_path / "ball.stl").triangles) == len(ball.faces)
    lines = ball.export(file_type="ply", encoding="ascii").splitlines(keepends=True)
    (tmp_path / "ball.ply").write_bytes(b"".join(lines[:-30]))
    with pytest.raises(ValueError, match="cut short"):
        read_mesh(tmp_path / "ball.ply")
