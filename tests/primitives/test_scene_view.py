import json
from dataclasses import replace

import numpy as np
import pytest

import geon_lab as gl
from geon_lab.primitives.scene_model import Part
from geon_lab.simulation.scenes import simulate, wall

BALL = gl.Sphere(np.array([0, -0.05, 0.8]), 0.07)


@pytest.fixture(scope="module")
def scene():
    return gl.find_primitives(simulate([BALL], [wall(3.0)], rng=0).image)


def test_the_view_has_the_points_on_their_solid_upright(scene):
    *clouds, solid = scene.show().data
    points = max(clouds, key=lambda cloud: len(cloud.x))
    assert solid.name.startswith("1 sphere")
    center = [-0.8, 0, 0.05]  # plotly stands on its third axis
    for trace in (points, solid):
        distances = np.linalg.norm(np.transpose([trace.x, trace.y, trace.z]) - center, axis=1)
        assert np.median(distances) == pytest.approx(0.07, abs=0.003)
    assert np.ptp(scene.show().layout.scene.xaxis.range) < 0.3  # the wall is left out


def test_a_loaded_scene_shows_its_solids_alone(scene, tmp_path):
    scene.save(tmp_path)
    assert [trace.type for trace in gl.SceneModel.load(tmp_path).show().data] == ["mesh3d"]


def test_without_parts_the_view_has_the_points_and_stays_small():
    image = gl.RangeImage.from_depth(np.ones((480, 640)), gl.Camera(525, 525, 320, 240))
    empty = gl.SceneModel(np.zeros(image.shape, int), [])
    assert not empty.show().data
    view = replace(empty, image=image).show()
    assert len(view.data[0].x) > 10_000
    assert len(view.to_json()) < 300_000


def test_a_name_stays_text():
    view = gl.SceneModel(np.ones((2, 2), int), [Part(1, "<b>egg", 1.0, BALL)]).show()
    assert json.loads(view.to_json())["data"][0]["name"] == "1 &lt;b&gt;egg 1.00"


def test_the_view_has_no_button_that_uploads_it(scene):
    assert "sendChartToCloud" in scene.show().layout.modebar.remove
