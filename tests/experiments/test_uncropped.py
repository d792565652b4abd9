import numpy as np
import pandas as pd
import pytest

import geon_lab as gl
from geon_lab.experiments.scenes.uncropped import UncroppedFrame, score_frames, summarize_frames
from geon_lab.primitives.scene_model import Part


@pytest.mark.parametrize(("guessed", "sizes"), [((), 0), (("edge_3",), 100), (("edge_1",), 0)])
def test_the_scores_of_a_frame_worked_by_hand(guessed, sizes):
    labels = np.zeros((100, 200), int)
    labels[:50, :50], labels[:50, 50:100], labels[:50, 100:150] = 1, 2, 3
    truth = {"shape": ["box", "sphere", "other"], "edge_1": 0.2, "edge_2": 0.1, "edge_3": 0.05}
    image = gl.RangeImage.from_depth(np.ones(labels.shape), gl.Camera(100, 100, 50, 50))
    frame = UncroppedFrame("one", image, labels, pd.DataFrame(truth, index=[1, 2, 3]))

    def find(image, labels):
        """Box 1 is too thin; ball 2 is a cone unless the frame is shifted; part 4 is a stray."""
        part_map = labels.copy()
        part_map[-10:] = 4
        thin = gl.Box(np.zeros(3), np.array([0.1, 0.02, 0.21]))
        second = "cone" if image.shape == (100, 200) else "sphere"
        others = [Part(k, shape, 1) for k, shape in ((2, second), (3, "box"), (4, "box"))]
        return gl.SceneModel(part_map, [Part(1, "box", 1, thin, guessed), *others])

    scores = summarize_frames(*score_frames([frame], find), frames=1)
    expected = {"objects": 2, "whole": 50, "precision": 50, "flips": 50, "strays": 1}
    assert scores == expected | {"sizes": sizes, "guessed": len(guessed)}
