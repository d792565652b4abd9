import numpy as np
import pytest
import trimesh
from trimesh import creation

from geon_lab.errors import InputError
from geon_lab.geometry.solids import Mesh
from geon_lab.simulation import parts
from geon_lab.simulation.mesh_views import mesh_views, rest_positions
from geon_lab.simulation.resting import stable_poses
from geon_lab.simulation.shading import Turntable


def ours(body):
    return Mesh(np.array(body.vertices), np.array(body.faces))


def few_views(mesh):
    return mesh_views(mesh, heights=[25], step=130, size=48)


@pytest.fixture(scope="module")
def bracket():
    return trimesh.Trimesh(*parts.part_mesh(31))


@pytest.mark.parametrize("label", [11, 31, 41])
def test_the_rests_agree_with_trimesh(label):
    mesh = parts.part_mesh(label)
    rests, chances = stable_poses(mesh)
    their_rests, their_chances = trimesh.Trimesh(*mesh).compute_stable_poses()
    assert chances.sum() == pytest.approx(1)
    assert chances[:5] == pytest.approx(their_chances[:5], abs=0.01)
    assert rests[0, 2] == pytest.approx(their_rests[0, 2, :3], abs=0.01)


@pytest.mark.parametrize(
    ("body", "count"),
    [
        (creation.icosphere(2), 1),
        (creation.box(), 1),
        (creation.box([3, 4, 5]), 3),
        (creation.cylinder(1, 4, sections=90), 2),
        (creation.annulus(0.5, 1, 0.8, sections=6), 2),
    ],
)
def test_rests_that_look_the_same_are_one(body, count):
    assert len(rest_positions(ours(body))) == count


def test_a_bottle_modelled_with_y_up_is_also_stood_up():
    cone = creation.cone(1, 12)
    assert stable_poses(ours(cone))[1].min() < 0.05
    rests = rest_positions(Mesh(np.roll(cone.vertices, -1, axis=1), cone.faces))
    assert rests["on its front"][2] == pytest.approx([0, 1, 0])


def test_the_views_are_masked_and_turn_as_a_turntable_does(bracket):
    images, angles, positions = mesh_views(ours(bracket), heights=[10, 40], step=120, size=64)
    assert list(positions[[0, 3]]) == ["as modelled, from 10°", "as modelled, from 40°"]
    assert len(set(positions)) == 10 and angles.tolist() == [0, 120, 240] * 10
    assert all(0.1 < (image[..., 3] == 255).mean() < 0.85 for image in images)
    assert not any(image[[0, -1], :, 3].any() or image[:, [0, -1], 3].any() for image in images)
    assert np.array_equal(images[4], Turntable(ours(bracket), 40, 64).cut_out(120))


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "ply"])
def test_a_file_gives_the_same_views_in_any_unit_place_and_winding(tmp_path, bracket, kind):
    path = tmp_path / f"part.{kind[:3].upper()}"
    trimesh.Trimesh(bracket.vertices * 1000 + 300, bracket.faces[:, ::-1]).export(path, kind)
    read, drawn = few_views(path), few_views(ours(bracket))
    assert list(read.positions) == list(drawn.positions)
    assert np.abs(np.array(read.images[:3]) / 1 - drawn.images[:3]).mean() < 0.5


def test_an_open_mesh_with_mixed_winding_and_a_bad_corner_still_rests(tmp_path, bracket):
    fine = bracket.subdivide()
    faces = np.array(fine.faces[20:])
    faces[::3] = faces[::3, ::-1]
    fine.vertices[faces[0, 0]] = np.nan
    trimesh.Trimesh(fine.vertices, faces, process=False).export(tmp_path / "torn.ply")
    assert set(few_views(tmp_path / "torn.ply").positions) == set(few_views(ours(bracket))[2])


def test_a_large_mesh_is_simplified_and_looks_the_same(tmp_path, bracket, monkeypatch):
    fine = bracket.subdivide().subdivide()
    fine.export(tmp_path / "fine.stl")
    monkeypatch.setattr(parts, "MOST_FACES", 1000)
    mesh = parts.read_mesh(tmp_path / "fine.stl")
    assert len(mesh.triangles) < len(fine.faces)
    assert np.abs(few_views(mesh).images[1] / 1 - few_views(ours(bracket)).images[1]).mean() < 2


def test_files_that_hold_no_solid_say_why(tmp_path, bracket):
    trimesh.PointCloud(bracket.vertices).export(tmp_path / "scan.ply")
    trimesh.Trimesh(bracket.vertices * [1, 1, 0], bracket.faces).export(tmp_path / "sheet.obj")
    (tmp_path / "cut.stl").write_bytes(bracket.export(file_type="stl")[:999])
    for name, why in {"scan.ply": "point cloud", "sheet.obj": "flat", "cut.stl": "cut.stl"}.items():
        with pytest.raises(InputError, match=why):
            mesh_views(tmp_path / name)


def test_a_ply_file_may_have_a_comment_in_any_encoding(tmp_path, bracket):
    data = bracket.export(file_type="ply").replace(b"comment", "comment Stück".encode("cp1252"), 1)
    (tmp_path / "part.ply").write_bytes(data)
    assert len(parts.read_mesh(tmp_path / "part.ply").triangles) == len(bracket.faces)


def test_an_obj_file_may_have_tabs_indents_and_a_byte_order_mark(tmp_path, bracket):
    text = bracket.export(file_type="obj", header="")
    text = text[text.index("v ") :].replace(" ", "\t").replace("\n", "\r\n  ")
    (tmp_path / "part.obj").write_bytes(text.encode("utf-8-sig"))
    read = trimesh.Trimesh(*parts.read_mesh(tmp_path / "part.obj"))
    assert read.volume == pytest.approx(bracket.volume, rel=1e-4)
