import nbformat
import numpy as np
import pytest
from scipy.signal import correlate2d
from sklearn.base import clone
from sklearn.decomposition import PCA

from geon_lab.course.index import lessons
from geon_lab.experiments.dissertation import ablation
from geon_lab.experiments.dissertation.ablation import Study, fit_while_it_helps
from geon_lab.experiments.dissertation.patch_data import PatchData
from geon_lab.networks.classifier import PatchClassifier
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.networks.transfer import Gompertz
from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork

DATA = PatchData(n_training_scenes=6, n_test_scenes=3)
SMALL = PrimitiveRecognizer.as_published().set_params(
    features__feature_size=12, features__max_iter=5, classifier__n_hidden=8, patches__density=0.1
)


@pytest.fixture(scope="module")
def study():
    study = Study(SMALL, DATA, [0, 1])
    study.add("first")
    return study


@pytest.fixture(scope="module")
def convolutional():
    """Lesson 10's class, whose definition ends a cell."""
    cells = nbformat.read(lessons()["10"], 4).cells
    start, names = "class Convolutional", {"np": np, "SmoothmaxAutoencoder": SmoothmaxAutoencoder}
    exec(next(start + c.source.split(start)[1] for c in cells if start in c.source), names)
    return names["ConvolutionalAutoencoder"]


def test_a_row_changes_what_it_names_and_nothing_of_the_callers(study):
    components = PCA(5)
    study.add("PCA", features=components, features__whiten=True)
    one, other = study.fitted["PCA"]
    assert (one.features_.random_state, other.features_.random_state) == (0, 1)
    assert one.classifier_.n_features_in_ == 5 and one.features_.whiten
    assert not components.whiten and not hasattr(components, "components_")
    assert not isinstance(SMALL.features, PCA) and not hasattr(SMALL.features, "parameters_")
    assert study.table("first", "PCA").shape == (2, 4)
    assert study.results["PCA"]["raw"].min() > 0.65


def test_a_row_can_take_over_trained_features(study):
    study.add("same", features_of="first", features__alpha=1)
    assert study.results["same"].equals(study.results["first"])


def test_few_labels_are_equally_many_of_each_class(study):
    study.add("few", features_of="first", per_class=7)
    study.add("all that the rarest has", features_of="first", per_class=10**6)
    assert study.fitted["few"][0].classifier_.class_counts_.tolist() == [7] * 4
    rarest = study.fitted["first"][0].classifier_.class_counts_.min()
    assert set(study.fitted["all that the rarest has"][0].classifier_.class_counts_) == {rarest}
    with pytest.raises(ValueError, match="per_class"):
        study.add("none", features=None, per_class=0)


def test_a_study_takes_any_stage():
    network = PatchNetwork((16,), rounds=2, least_steps=200)
    study = Study(PrimitiveRecognizer(ContextPatches(), classifier=network), DATA, [0])
    study.add("context")
    assert study.results["context"]["raw"][0] > 0.65


def test_captures_are_not_validated_on_simulated_scenes(tmp_path):
    DATA.export(tmp_path, 0)
    study = Study(SMALL, PatchData(str(tmp_path / "training")), [0])
    study.add("pixels", features=None, classifier__max_iter=3)
    assert len(study.fitted["pixels"][0].classifier_.cost_history_) == 1 + 3


def test_training_stops_after_the_best_validation_step_and_keeps_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1200, 20))
    y = x[:, 0] + rng.normal(size=len(x)) > 0  # noisy labels, which the network will memorise
    training, held = (x[:200], y[:200]), (x[200:], y[200:])
    network = PatchClassifier(20, random_state=0)
    stopped = fit_while_it_helps(clone(network), training, held)
    checked = range(ablation.CHECK_EVERY, len(stopped.cost_history_), ablation.CHECK_EVERY)
    curve = [network.set_params(max_iter=n).fit(*training).score(*held) for n in checked]
    assert stopped.score(*held) == max(curve) > curve[-1]
    assert len(curve) == np.argmax(curve) + 1 + ablation.PATIENCE


def test_the_convolutional_autoencoder_pools_a_kernel_over_quarters(convolutional):
    patches = np.random.default_rng(0).random((20, 100))
    network = convolutional(2, 5, alpha=1e7, max_iter=3, random_state=0).fit(patches)
    kernel, bias = network.parameters_[1:26].reshape(5, 5), network.parameters_[-102]
    fits = Gompertz()(correlate2d(patches[0].reshape(10, 10) - 0.5, kernel, "valid") + bias)
    pooled = fits.reshape(2, 3, 2, 3).max(axis=(1, 3))
    assert sorted(network.transform(patches)[0, :4]) == pytest.approx(sorted(pooled.ravel()))


def test_the_convolutional_autoencoders_gradient(convolutional):
    rng = np.random.default_rng(0)
    network = convolutional(2, 2, 5, alpha=5, selective_sparsity=False)
    patches, theta = rng.random((30, 25)), rng.normal(0, 0.3, len(network.initial_parameters()))
    costs = [
        [network.cost_and_gradient(theta + sign * step, patches)[0] for sign in (1, -1)]
        for step in 1e-6 * np.eye(len(theta))
    ]
    numerical = np.array(costs) @ [1, -1] / 2e-6
    assert network.cost_and_gradient(theta, patches)[1] == pytest.approx(numerical, abs=1e-7)
