import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from geon_lab.geometry.solids import Box, Cone, Cylinder, Sphere
from geon_lab.primitives.scene_model import Part, Relation, SceneModel

GOLDEN = Path(__file__).parent / "golden/scene_format_1"
PARTS = [
    Part(1, "cylinder", 0.9, Cylinder(np.array([0, 0, 1.0]), 0.05, 0.1)),
    Part(2, "cone", 0.8, Cone(np.array([0, -0.1, 1.0]), 0.05, 0.1)),
    Part(3, "sphere", 0.7, Sphere(np.array([0.3, 0, 1.0]), 0.04)),
    Part(300, "<egg>", 0.6, Box(np.array([-0.3, 0, 1.0]), np.array([0.1, 0.3, 0.2]))),
    Part(301, "box", 0.5),
]
SCENE = SceneModel(np.array([[1, 1, 2], [3, 300, 301]]), PARTS, [Relation(2, "on top of", 1)])


def test_description_and_table():
    assert SCENE.describe() == ["a cone on top of a cylinder", "a sphere", "a <egg>", "a box"]
    frame = SCENE.to_frame()
    assert frame.loc[1, ["pixels", "z", "radius"]].tolist() == [2, 1, 0.05]
    assert frame.loc[300, "edge_1":"edge_3"].tolist() == [0.3, 0.2, 0.1]
    assert "&lt;egg&gt;" in SCENE._repr_html_()


@pytest.mark.parametrize("scene", [SCENE, SceneModel(np.zeros((2, 2), int), [])])
def test_saving_and_loading_lose_nothing(scene, tmp_path):
    scene.save(tmp_path / "new folder")
    again = SceneModel.load(tmp_path / "new folder")
    assert again.to_json() == scene.to_json()
    assert again.to_frame().equals(scene.to_frame())
    assert np.array_equal(again.part_map, scene.part_map)


def test_open3d_reads_the_mesh_in_the_camera_frame(tmp_path):
    import open3d

    SCENE.save(tmp_path)
    mesh = open3d.io.read_triangle_mesh(str(tmp_path / "model.glb"))
    assert mesh.get_min_bound() == pytest.approx([-0.35, -0.15, 0.9], abs=1e-3)
    assert mesh.get_max_bound() == pytest.approx([0.34, 0.15, 1.1], abs=1e-3)


def test_files_of_format_1_still_open():
    assert SceneModel.load(GOLDEN).to_frame().equals(SCENE.to_frame())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 2"),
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
