"""Every hand-derived gradient against finite differences, and the costs against plain formulas."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from geon_lab.networks.autoencoder import SparseAutoencoder
from geon_lab.networks.classifier import PatchClassifier
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.networks.transfer import Gompertz, Logistic

every_transfer = pytest.mark.parametrize(
    "transfer", ["gompertz", "logistic", Gompertz(0.9, -2, -0.5), Logistic(2)], ids=str
)
every_penalty = pytest.mark.parametrize("penalty", ["kl", "log"])


def assert_gradient_is_right(cost_and_gradient, theta):
    steps = 1e-6 * np.eye(len(theta))
    measured = [cost_and_gradient(theta + h)[0] - cost_and_gradient(theta - h)[0] for h in steps]
    np.testing.assert_allclose(
        cost_and_gradient(theta)[1], np.divide(measured, 2e-6), rtol=1e-5, atol=1e-8
    )


def check_autoencoder(network):
    rng = np.random.default_rng(0)
    patches = rng.random((7, network.patch_size**2))
    theta = rng.normal(0, 0.2, len(network.initial_parameters()))
    assert_gradient_is_right(lambda t: network.cost_and_gradient(t, patches), theta)


@every_transfer
@every_penalty
@pytest.mark.parametrize("selective", [True, False])
@pytest.mark.parametrize("alpha", [0, 5, 100])
def test_smoothmax_autoencoder_gradient(transfer, penalty, selective, alpha):
    options = {"transfer": transfer, "penalty": penalty, "selective_sparsity": selective}
    check_autoencoder(SmoothmaxAutoencoder(2, 3, 2, alpha=alpha, weight_decay=0.1, **options))


def test_gradient_with_a_bias_for_each_window():
    check_autoencoder(SmoothmaxAutoencoder(2, 3, 2, alpha=5, center=0, shared_bias=False))


@every_transfer
@every_penalty
def test_plain_autoencoder_gradient(transfer, penalty):
    check_autoencoder(SparseAutoencoder(3, 2, transfer=transfer, penalty=penalty, weight_decay=0.1))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("weight_decay", [0, 0.1])
@pytest.mark.parametrize("loss", ["cross-entropy", "squared"])
def test_classifier_gradient_over_several_blocks(n_classes, weight_decay, loss):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(1100, 5)), rng.integers(n_classes, size=1100)
    network = PatchClassifier(3, loss=loss, weight_decay=weight_decay, max_iter=1, random_state=0)
    network.fit(x, y)
    assert_gradient_is_right(lambda t: network.cost_and_gradient(t, x, y), network.parameters_)


@pytest.fixture
def full_size():
    """A network, parameters, and enough patches for two blocks and a bit."""
    rng = np.random.default_rng(1)
    network = SmoothmaxAutoencoder(3, 14, rho=0.1, sparsity_weight=0.3, weight_decay=0.01)
    return network, rng.normal(0, 0.1, len(network.initial_parameters())), rng.random((600, 100))


def test_cost_is_the_formula_written_out(full_size):
    network, theta, x = full_size
    w1, w3, b1, b3 = np.split(theta, np.cumsum([3 * 196, 3 * 196, 3]))

    def windows(w):
        return sliding_window_view(w.reshape(3, 14, 14), (10, 10), (1, 2)).reshape(75, 100)

    a2 = np.exp(-np.exp(-((x - 0.5) @ windows(w1).T + b1.repeat(25)))).reshape(-1, 3, 25)
    a3 = (a2 * softmax(100 * a2, axis=2)).reshape(-1, 75)
    a4 = np.exp(-np.exp(-(a3 @ windows(w3) + b3)))
    mean = a2.mean(axis=0)[1:]
    kl = 0.1 * np.log(0.1 / mean) + 0.9 * np.log(0.9 / (1 - mean))
    expected = np.sum((a4 - x) ** 2) / 1200 + 0.005 * (w1 @ w1 + w3 @ w3) + 0.3 * kl.sum()
    assert network.cost_and_gradient(theta, x)[0] == pytest.approx(expected, rel=1e-10)


def test_gradient_over_several_blocks(full_size):
    network, theta, x = full_size
    h = np.random.default_rng(2).normal(0, 1e-7, len(theta))
    ahead, behind = (network.cost_and_gradient(t, x)[0] for t in (theta + h, theta - h))
    assert network.cost_and_gradient(theta, x)[1] @ h == pytest.approx((ahead - behind) / 2, 1e-5)


def test_float32_agrees_with_float64(full_size):
    network, theta, x = full_size
    cost, gradient = network.cost_and_gradient(theta, x)
    cost32, gradient32 = network.cost_and_gradient(theta, x.astype(np.float32))
    assert cost32 == pytest.approx(cost, rel=1e-5)
    assert np.linalg.norm(gradient32 - gradient) < 1e-4 * np.linalg.norm(gradient)


def test_the_number_of_threads_changes_nothing(full_size, monkeypatch):
    monkeypatch.setattr("geon_lab.networks.training.WORTH_THREADS", -1)
    network, theta, x = full_size
    gradients = []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            gradients.append(network.cost_and_gradient(theta, x.astype(np.float32))[1])
    np.testing.assert_array_equal(*gradients)


@every_transfer
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_saturated_units_leave_the_cost_finite(full_size, transfer, dtype):
    network, theta, x = full_size
    network.set_params(transfer=transfer)
    cost, gradient = network.cost_and_gradient(1e3 * theta, x.astype(dtype))
    assert np.isfinite([cost, *gradient]).all()
