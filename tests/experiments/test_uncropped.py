import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import geon_lab as gl
from geon_lab.experiments.scenes.scene_scores import score_scene, summarize
from geon_lab.experiments.scenes.scene_sets import osd_names, osd_scene
from geon_lab.experiments.tables import read_table
from geon_lab.primitives.parts import Part

uncropped = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/uncropped.py"))


@pytest.mark.parametrize(("guessed", "sizes"), [((), 0), (("edge_3",), 100), (("edge_1",), 0)])
def test_the_scores_of_a_frame_worked_by_hand(guessed, sizes):
    labels = np.zeros((100, 200), int)
    labels[:50, :50], labels[:50, 50:100], labels[:50, 100:150] = 1, 2, 3
    truth = {"shape": ["box", "sphere", "other"], "edge_1": 0.2, "edge_2": 0.1, "edge_3": 0.05}
    image = gl.RangeImage.from_depth(np.ones(labels.shape), gl.Camera(100, 100, 50, 50))
    frame = uncropped.UncroppedFrame("one", image, labels, pd.DataFrame(truth, index=[1, 2, 3]))

    def find(image, labels):
        """Box 1 is too thin; ball 2 is a cone unless the frame is shifted; part 4 is a stray."""
        part_map = labels.copy()
        part_map[-10:] = 4
        thin = gl.Box(np.zeros(3), np.array([0.1, 0.02, 0.21]))
        second = "cone" if image.shape == (100, 200) else "sphere"
        others = [Part(k, shape, 1) for k, shape in ((2, second), (3, "box"), (4, "box"))]
        return gl.SceneModel(part_map, [Part(1, "box", 1, thin, guessed), *others])

    scores = uncropped.summarize_frames(*uncropped.score_frames([frame], find), frames=1)
    expected = {"objects": 2, "whole": 50, "precision": 50, "flips": 50, "strays": 1}
    assert scores == expected | {"sizes": sizes, "guessed": len(guessed)}


@pytest.mark.scores
@pytest.mark.parametrize("name", ["osd", "tables", "hots", "bins"])
def test_the_committed_real_scores_are_todays(real_data, name):
    real_data("range/osd" if name == "osd" else "range/wild")
    if name == "osd":
        scenes = map(osd_scene, osd_names())
        today = summarize([score_scene(gl.find_primitives(im), *truth) for im, *truth in scenes])
    else:
        frames = list(uncropped.uncropped_frames(name))
        scores = uncropped.score_frames(frames, lambda image, _: gl.find_primitives(image))
        today = uncropped.summarize_frames(*scores, len(frames))
    table = pd.concat(map(read_table, ["scene_accuracy", "scene_uncropped"]))
    committed = table.set_index(["set", "method"]).loc[name, "geon_lab"]
    assert today["objects"] == committed["objects"]
    for measure in ("whole", "precision"):  # another processor's rounding may tip one object
        assert today[measure] == pytest.approx(committed[measure], abs=150 / today["objects"])
    assert min(today["whole"], today["precision"]) >= 83


def test_real_balls_are_spheres(real_data):
    real_data("range/edinburgh")
    scenes = uncropped.edinburgh_scenes()
    scores = [score_scene(gl.find_primitives(image), *truth) for image, *truth in scenes]
    assert summarize(scores)["named"] >= 90


@pytest.mark.scores
def test_real_views_without_a_pose_are_placed_or_refused_but_never_wrong(real_data):
    from accuracy_fusion import outcome, read_views

    outcomes = []
    for name in ("apc_shelf", "apc_tissues", "tum_cabinet", "visp_cube"):
        first, *later = read_views(real_data(f"range/multi/{name}"), refined=True)
        scene = gl.find_primitives(*first)
        for image, pose in later:
            result, scene = outcome(image, pose, scene)
            outcomes.append(result)
    assert "wrong" not in outcomes and outcomes.count("placed") >= 3
