import itertools

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import estimator_checks

from geon_lab.experiments.fst.machined_parts import active_run
from geon_lab.trajectories.checks import default_checks
from geon_lab.trajectories.eigenspace import KLFeatures
from geon_lab.trajectories.light_proof import LightProofFeatures, pretrained
from geon_lab.trajectories.light_proof.histograms import HistogramFeatures
from geon_lab.trajectories.light_proof.pretrained import PretrainedFeatures
from geon_lab.trajectories.light_proof.shrinking import Shrinking
from geon_lab.trajectories.likelihood import GaussianNoise, HeavyTailedNoise
from geon_lab.trajectories.planning import BestViewPlanner, RivalPlanner
from geon_lab.trajectories.recognizer import STAGES, ViewRecognizer

FEATURES = {
    "histograms": HistogramFeatures(),
    "light-proof": LightProofFeatures(),
    "KL": KLFeatures(20),
    "pretrained": PretrainedFeatures(),
    "pipeline": make_pipeline(HistogramFeatures()),
    "pretrained in a pipeline": make_pipeline(PretrainedFeatures(), PCA(20, random_state=0)),
    "union": make_union(KLFeatures(20), PretrainedFeatures()),
}


@pytest.fixture(autouse=True)
def stand_in_network(monkeypatch):
    """Mean colours in place of DINOv2's tokens, so that no test needs PyTorch."""
    monkeypatch.setattr(
        pretrained, "network_tokens", lambda images, *_: (images.mean(axis=(1, 2)) / 255,) * 2
    )


def assert_it_recognises(recognizer, toy, kinds):
    for kind in kinds:
        last = active_run(recognizer, lambda angle, kind=kind: toy(kind, angle), 50)[-1]
        assert last.belief.name == kind and last.error < 10  # as a stored view would


# The features meet the other stages only through numbers, so each takes two opposite pairs of them.
@pytest.mark.parametrize(("number", "features"), list(enumerate(FEATURES)))
@pytest.mark.parametrize("pair", [0, 1])
def test_any_stage_works_with_any_other(views, toy, tmp_path, number, features, pair):
    likelihood = (GaussianNoise(), HeavyTailedNoise())[pair]
    planner = (BestViewPlanner(n_draws=5), RivalPlanner())[(number + pair) % 2]
    recognizer = ViewRecognizer(FEATURES[features], likelihood, planner)
    recognizer.fit(*views(["mug", "twin"], 30)).partial_fit(*views(["can"], 30))
    if type(FEATURES[features]) in STAGES:
        recognizer.save(tmp_path / "saved.npz")
        recognizer = ViewRecognizer.load(tmp_path / "saved.npz")
    fitted_checks = recognizer.checks_
    for kept in itertools.product([False, True], repeat=len(default_checks())):
        recognizer.checks_ = tuple(itertools.compress(fitted_checks, kept))
        assert_it_recognises(recognizer, toy, ["twin"])
    assert_it_recognises(recognizer, toy, ["mug", "can"])


def test_a_pipeline_gives_a_step_the_background_that_it_wants(views, toy):
    alone, piped = (
        ViewRecognizer(features).fit(*views(["mug"], 90)).describe([toy("mug", 0, background=240)])
        for features in (PretrainedFeatures(), make_pipeline(PretrainedFeatures()))
    )
    assert np.array_equal(alone, piped)


def test_pretrained_features_keep_their_histograms_light_proof(views, toy, tmp_path):
    features = PretrainedFeatures(histograms=LightProofFeatures(), shrinking=Shrinking())
    recognizer = ViewRecognizer(features).fit(*views(["mug"], 45)).partial_fit(*views(["can"], 45))
    recognizer.save(tmp_path / "both.npz")
    loaded = ViewRecognizer.load(tmp_path / "both.npz")
    stored = loaded.fst_.vertices_[loaded.fst_.vertices_of("mug")[0]]
    assert loaded.describe([toy("mug", 0)])[0] == pytest.approx(stored, abs=1e-4)


def test_partial_fit_updates_any_features_that_can_be(views):
    class Doubling(HistogramFeatures):
        def update(self, frames, old_features):
            return 2 * old_features

    recognizer = ViewRecognizer(Doubling()).fit(*views(["can"], 90))
    before = recognizer.fst_.vertices_
    assert np.array_equal(
        recognizer.partial_fit(*views(["mug"], 90)).fst_.vertices_[:4], 2 * before
    )


@pytest.mark.parametrize("stage", [ViewRecognizer, *STAGES])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    ],
)
def test_scikit_learns_constructor_checks(stage, check):
    check(stage.__name__, clone(stage()))
