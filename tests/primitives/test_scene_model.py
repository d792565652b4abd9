import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from geon_lab.geometry.solids import Box, Cone, Cylinder, Sphere
from geon_lab.primitives.scene_model import Part, Relation, SceneModel, Support

GOLDEN = Path(__file__).parent / "golden/scene_format_1"
PARTS = [
    Part(1, "cylinder", 0.9, Cylinder(np.array([0, 0, 1.0]), 0.05, 0.1)),
    Part(2, "cone", 0.8, Cone(np.array([0, -0.1, 1.0]), 0.05, 0.1)),
    Part(3, "sphere", 0.7, Sphere(np.array([0.3, 0, 1.0]), 0.04)),
    Part(300, "<egg>", 0.6, Box(np.array([-0.3, 0, 1.0]), np.array([0.1, 0.3, 0.2]))),
    Part(301, "box", 0.5),
]
SCENE = SceneModel(np.array([[1, 1, 2], [3, 300, 301]]), PARTS, [Relation(2, "on top of", 1)])
UP = np.array([0, -1.0, 0])
STANDING = replace(
    SCENE,
    parts=[replace(PARTS[0], guessed=("height",)), *PARTS[1:]],
    up=UP,
    supports=[Support(np.array([0, 0.9, 1.0]), UP), Support(np.array([0, 0.15, 1.0]), UP)],
)
PLACED = replace(
    STANDING,
    parts=[replace(STANDING.parts[0], limits={"height": (0.02, 0.25)}), *PARTS[1:]],
    poses=[np.eye(4), np.array([[0, 0, -1, 1], [0, 1, 0, 0], [1, 0, 0, 1], [0, 0, 0, 1.0]])],
)


def test_description_and_table():
    assert SCENE.describe() == ["a cone on top of a cylinder", "a sphere", "a <egg>", "a box"]
    frame = SCENE.to_frame()
    assert frame.loc[1, ["pixels", "z", "radius"]].tolist() == [2, 1, 0.05]
    assert frame.loc[300, "edge_1":"edge_3"].tolist() == [0.3, 0.2, 0.1]
    assert "&lt;egg&gt;" in SCENE._repr_html_()


@pytest.mark.parametrize("scene", [SCENE, STANDING, SceneModel(np.zeros((2, 2), int), [])])
def test_saving_and_loading_lose_nothing(scene, tmp_path):
    scene.save(tmp_path / "new folder")
    again = SceneModel.load(tmp_path / "new folder")
    assert again.to_json() == scene.to_json()
    assert again.to_frame().equals(scene.to_frame())
    assert np.array_equal(again.part_map, scene.part_map)


def test_the_table_says_what_was_seen():
    frame = STANDING.to_frame()
    assert frame["guessed"].tolist() == ["height", "", "", "", ""]
    assert frame["object"].tolist() == [0, 0, 1, 2, 3]
    assert "Up is (0.00, -1.00, 0.00).<br>A support at (0.00, 0.90, 1.00)" in STANDING._repr_html_()
    assert "Up is unknown" in SCENE._repr_html_()


def test_parts_are_joined_through_other_parts():
    chain = [Relation(301, "beside", 2), Relation(2, "on top of", 1), Relation(1, "beside", 301)]
    assert replace(SCENE, relations=chain).objects == [[1, 2, 301], [3], [300]]


def test_without_up_the_model_is_as_the_camera_saw_it_with_y_up(tmp_path):
    import open3d

    SCENE.save(tmp_path)
    mesh = open3d.io.read_triangle_mesh(str(tmp_path / "model.glb"))
    assert mesh.get_min_bound() == pytest.approx([-0.35, -0.15, -1.1], abs=1e-3)
    assert mesh.get_max_bound() == pytest.approx([0.34, 0.15, -0.9], abs=1e-3)
    meshes = trimesh.load(tmp_path / "model.glb").geometry
    assert meshes["cone_2"].bounds[:, 1] == pytest.approx([0.05, 0.15], abs=1e-6)


@pytest.mark.parametrize("roll", [0, 30, 90, 180])
@pytest.mark.parametrize("pitch", [0, 40, 90])
def test_the_model_stands_on_its_support_however_the_camera_is_held(pitch, roll):
    turn = Rotation.from_euler("xz", [pitch, roll], degrees=True).apply
    can = Cylinder(turn([0, 0.25, 1]), 0.05, 0.1, turn(UP))
    roof = Cone(turn([0, 0.15, 1]), 0.05, 0.1, turn(UP))
    floor, table = (Support(turn([0, y, 2]), turn(UP)) for y in (1, 0.3))
    parts = [Part(1, "cylinder", 1, can), Part(2, "cone", 1, roof)]
    scene = SceneModel(SCENE.part_map, parts, up=turn(UP), supports=[floor, table])
    meshes = trimesh.load(io.BytesIO(scene.to_files()["model.glb"]), "glb").geometry
    box = np.array([[-0.05, 0, -0.05], [0.05, 0.1, 0.05]])
    assert meshes["cylinder_1"].bounds == pytest.approx(box, abs=1e-3)
    assert meshes["cone_2"].center_mass == pytest.approx([0, 0.125, 0], abs=1e-3)
    assert meshes["cone_2"].volume > 0  # its faces still look outwards
    if pitch < 90:
        assert scene.upright(np.zeros(3)) == pytest.approx([0, 0.3, 1], abs=0.15)


def test_a_solid_is_matt_and_has_its_colour_in_linear_light():
    glb = SCENE.to_files()["model.glb"]
    content = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])
    (cone,) = next(mesh for mesh in content["meshes"] if mesh["name"] == "cone_2")["primitives"]
    paint = content["materials"][cone["material"]]["pbrMetallicRoughness"]
    assert "COLOR_0" not in cone["attributes"]  # it would multiply the material's colour
    assert paint["metallicFactor"] == 0
    assert paint["baseColorFactor"] == pytest.approx([0.665, 0.112, 0, 1], abs=0.004)  # D55E00


def test_a_failed_save_leaves_the_earlier_files(tmp_path):
    SCENE.save(tmp_path)
    with pytest.raises(ValueError, match="65,535"):
        replace(STANDING, part_map=np.array([[70_000]])).save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == SCENE.to_files()


@pytest.mark.parametrize(("number", "scene"), [(1, SCENE), (2, STANDING), (3, PLACED)])
def test_files_of_every_format_open_whole(number, scene):
    opened = SceneModel.load(GOLDEN.with_name(f"scene_format_{number}"))
    assert opened.to_json() == scene.to_json()
    assert np.array_equal(opened.part_map, scene.part_map)


def test_todays_format_is_that_of_its_golden_file():
    golden = GOLDEN.with_name("scene_format_3") / "parts.json"
    assert json.loads(PLACED.to_json()) == json.loads(golden.read_text())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 4}, "format 4"),
        ({"poses": [[1, 0, 0]]}, "4×4"),
        (
            {"parts": [{"id": 1, "shape": "box", "confidence": 1, "limits": {"girth": [0, 1]}}]},
            "named",
        ),
        ({"up": [0, 1]}, "three numbers"),
        ({"supports": [{"point": [0, 0, 1]}]}, "lacks the field 'normal'"),
        ({"parts": [{"id": 1, "shape": "box", "confidence": 1, "guessed": "height"}]}, "named"),
        ({"parts": [{"id": 1}]}, "lacks the field 'shape'"),
        ({"parts": []}, "not there"),
        ({"parts": 3}, "cannot read"),
        ({"relations": [{"part": 1, "kind": "under", "other": 2}]}, "kind of a relation"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(change, message, tmp_path):
    path = shutil.copytree(GOLDEN, tmp_path / "copy") / "parts.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        SceneModel.load(path.parent)
