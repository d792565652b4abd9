import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import NotFittedError

from geon_lab.networks.autoencoder import SparseAutoencoder
from geon_lab.networks.classifier import PatchClassifier
from geon_lab.networks.smoothmax import smoothmax, smoothmax_forward
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.networks.transfer import Gompertz, Logistic


@pytest.fixture(scope="module")
def ramps():
    rng = np.random.default_rng(0)
    planes = np.stack([np.ones(16), *(np.indices((4, 4)).reshape(2, -1) - 1.5) / 4])
    return (0.5 + rng.uniform(-0.25, 0.25, (400, 3)) @ planes).astype(np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_transfer_functions_follow_their_formulas(dtype):
    z = np.linspace(-200, 200, 4001).astype(dtype)
    exact, tolerance = z.astype(float), 1e-6 if dtype == np.float32 else 1e-11
    assert Logistic()(z).dtype == dtype
    np.testing.assert_allclose(Logistic(2)(z), expit(2 * exact), atol=tolerance)
    gompertz = 0.8 * np.exp(-3 * np.exp(-0.5 * exact))
    np.testing.assert_allclose(Gompertz(0.8, -3, -0.5)(z), gompertz, atol=tolerance)
    slope = 1.5 * np.exp(-0.5 * exact) * gompertz
    np.testing.assert_allclose(Gompertz(0.8, -3, -0.5).derivative(z), slope, atol=tolerance)


@pytest.mark.parametrize("f", [Logistic(), Gompertz()])
def test_transfer_functions_keep_their_input_and_its_nans(f):
    z = np.array([[0, np.nan], [1, 2]], np.float32).T
    assert np.array_equal(np.isnan(f(z)), np.isnan(z))
    assert z[0, 1] == 1
    assert f(1) == pytest.approx(f(z)[0, 1])


@pytest.mark.parametrize("alpha", [0.0, 10.0, 1e4])
def test_the_kernel_computes_the_smoothmax_without_overflow(alpha):
    x = np.random.default_rng(0).random((3, 5, 2))
    shares, s = np.empty_like(x), np.empty_like(x)
    smoothmax_forward(x, alpha, shares, s)
    np.testing.assert_allclose(s, smoothmax(x.swapaxes(1, 2), alpha).swapaxes(1, 2), atol=1e-12)


@pytest.mark.parametrize("network", [SparseAutoencoder(8, 4), SmoothmaxAutoencoder(6, 5, 4)])
def test_autoencoders_learn_to_copy_unseen_patches(network, ramps):
    network.set_params(weight_decay=1e-5, sparsity_weight=1e-3, random_state=0).fit(ramps[:300])
    copies = network.inverse_transform(network.transform(ramps[300:]))
    assert np.std(copies - ramps[300:]) < 0.2 * np.std(ramps)
    assert (np.diff(network.cost_history_.sum(axis=1)) <= 0).all()
    assert network.cost_history_[-1].sum() == pytest.approx(
        network.cost_and_gradient(network.parameters_, ramps[:300])[0]
    )


def test_kl_sets_the_mean_activation_of_all_but_the_exempt_feature(ramps):
    network = SmoothmaxAutoencoder(3, 5, 4, rho=0.03, sparsity_weight=3, random_state=0).fit(ramps)
    means = network.hidden_activations(ramps).mean(axis=0).reshape(3, -1)
    np.testing.assert_allclose(means[1:], 0.03, atol=0.005)
    assert means[0].max() > 0.2


def test_a_seed_fixes_the_sample_and_the_weights(ramps):
    def weights(seed):
        return (
            SparseAutoencoder(2, 4, max_iter=3, max_patches=50, random_state=seed)
            .fit(ramps)
            .parameters_
        )

    assert np.array_equal(weights(0), weights(0))
    assert not np.allclose(weights(0), weights(1))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"feature_size": 3}, "feature_size"),
        ({"n_super_features": 0}, "n_super_features"),
        ({"patch_size": 5}, "25 values"),
        ({"alpha": -1}, "alpha"),
        ({"rho": 1}, "rho"),
        ({"penalty": "l1"}, "penalty"),
        ({"transfer": "relu"}, "transfer"),
        ({"transfer": Gompertz(growth=1)}, "growth"),
        ({"transfer": Logistic(0)}, "slope"),
        ({"weight_decay": -1}, "weight_decay"),
        ({"max_iter": 0}, "max_iter"),
    ],
)
def test_bad_settings_are_named(change, named, ramps):
    with pytest.raises(ValueError, match=named):
        SmoothmaxAutoencoder(2, 5, 4).set_params(**change).fit(ramps)


def test_bad_patches_are_refused(ramps):
    network = SmoothmaxAutoencoder(2, 5, 4)
    with pytest.raises(NotFittedError):
        network.transform(ramps)
    with pytest.raises(ValueError, match="scale them"):
        network.fit(1000 * ramps)
    with pytest.raises(ValueError, match="NaN"):
        network.fit(np.nan * ramps)
    with pytest.raises(ValueError, match="parameters"):
        network.cost_and_gradient(np.zeros(3), ramps)


def test_classifier_learns_what_no_line_separates():
    x = np.random.default_rng(0).normal(size=(900, 2))
    y = np.where(x[:, 0] * x[:, 1] > 0, "same", "opposite")
    inputs = np.column_stack([x * [1, 5] + 1000, np.ones(900)])
    network = PatchClassifier(8, random_state=0).fit(inputs[:600], y[:600])
    assert network.score(inputs[600:], y[600:]) > 0.95


def test_boost_multiplies_the_odds_of_shapes_alone():
    x = np.random.default_rng(0).normal(size=(60, 27))
    y = np.repeat(["background", "box", "cone"], [20, 30, 10])
    network = PatchClassifier(max_iter=2, random_state=0).fit(x, y)
    assert network.layer_sizes_[1] == 9  # √(27 × 3)
    plain, boosted = network.predict_proba(x), network.set_params(boost=3).predict_proba(x)
    assert np.allclose(boosted / (1 - boosted), plain / (1 - plain) * [1, 4, 12])
