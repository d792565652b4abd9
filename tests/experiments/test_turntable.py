import numpy as np
import pytest

from geon_lab.experiments.fst import turntable
from geon_lab.sensors.photographs import Photographs, read_photographs
from geon_lab.trajectories.framing import frame_objects
from geon_lab.trajectories.light_proof.histograms import HistogramFeatures
from geon_lab.trajectories.recognizer import ViewRecognizer

ANGLES = np.arange(0, 360, 5.0)


@pytest.mark.parametrize(
    ("n_views", "starts"), [(4, [0, 30, 60]), (18, [0, 5, 10]), (36, [0, 0, 5])]
)
def test_three_starts_rounded_down_to_the_grid(n_views, starts):
    masks = turntable.training_masks(np.zeros(72), ANGLES, n_views)
    for mask, start in zip(masks, starts, strict=True):
        assert ANGLES[mask].tolist() == list(range(start, 360, 360 // n_views))


def test_no_run_is_shown_a_training_view(monkeypatch):
    shown = []
    observe = ViewRecognizer.observe_features

    def spy(self, x, after=None, turn=None):
        shown.append((self.fst_.vertices_ == x).all(axis=1).any())
        return observe(self, x, after, turn)

    monkeypatch.setattr(ViewRecognizer, "observe_features", spy)
    features = np.random.default_rng(0).normal(size=(72, 4))
    views = Photographs([], np.zeros(72, int), ANGLES)
    runs = turntable.active_runs(ViewRecognizer(), views, lambda _: features, 8)
    assert len(shown) > len(runs) == 3 * 64 and not any(shown)
    assert runs["looks"].max() <= 4


@pytest.mark.scores
def test_plain_histograms_on_coil_20(real_data):
    photographs = read_photographs(real_data("views/coil-20-proc"))
    features = HistogramFeatures().transform(frame_objects(photographs.images))
    runs = turntable.active_runs(ViewRecognizer(), photographs, lambda _: features, 8)
    scores = turntable.summarize(runs)
    assert scores["accuracy"] >= 0.993 and scores["pose_error"] <= 4
    assert scores["sure"] >= 0.8 and scores["wrong_when_sure"] <= 0.01
    assert scores["active_accuracy"] >= 0.999
