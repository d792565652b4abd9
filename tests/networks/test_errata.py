"""docs/errata.md: each printed formula fails a check that the corrected one passes.

The small networks here are written straight from the dissertation, with one switch for each slip.
"""

import numpy as np
import pytest
from scipy.special import expit, softmax

from geon_lab.networks.autoencoder import SparseAutoencoder
from geon_lab.networks.classifier import PatchClassifier
from geon_lab.networks.smoothmax import smoothmax
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.smoothing import gaussian_kernel

ALPHA, BETA, LAMBDA, RHO = 5.0, 0.3, 0.1, 0.2
SETTINGS = {"transfer": "logistic", "rho": RHO, "sparsity_weight": BETA, "weight_decay": LAMBDA}
# Two 3×3 super-features have 8 windows of 2×2.
WINDOWS = np.array([[0, 1, 3, 4]]) + np.array([[0, 1, 3, 4, 9, 10, 12, 13]]).T
PATCHES = np.random.default_rng(0).random((4, 6))
THETA = np.random.default_rng(1).normal(0, 0.5, 18 + 18 + 8 + 4)


def finite_differences(function, x):
    return np.array([function(x + h) - function(x - h) for h in 1e-6 * np.eye(len(x))]) / 2e-6


def smoothmax_jacobian(x, printed=False):
    """∂s_m/∂x_k at [k, m]."""
    e = softmax(ALPHA * x)
    jacobian = -ALPHA * (np.outer(x, x**2) if printed else np.outer(e, x * e))
    np.fill_diagonal(jacobian, ALPHA * x * e * (1 - e) + e)
    return jacobian


def smoothmax_network(theta, slip=None):
    w1, w3, b1, b3 = np.split(theta, [18, 36, 44])
    a1, m = PATCHES, PATCHES.shape[1]
    a2 = expit(w1[WINDOWS] @ a1 + b1[:, None])
    groups = a2.reshape(2, 4, m)
    a3 = (groups * softmax(ALPHA * groups, axis=1)).reshape(8, m)
    a4 = expit(w3[WINDOWS].T @ a3 + b3[:, None])
    mean = a2.mean(axis=1)
    kl = RHO * np.log(RHO / mean) + (1 - RHO) * np.log((1 - RHO) / (1 - mean))

    # a⁽³⁾ has not even the input's size; give the printed form the benefit of its first rows.
    copy = a3[:4] if slip == "a3 is compared" else a4
    decay = theta[:36].sum() if slip == "decay sums W" else theta[:36] @ theta[:36]
    first_sparse = 3 if slip == "sparsity starts at k" else 4
    cost = np.sum((copy - a1) ** 2) / (2 * m) + LAMBDA / 2 * decay + BETA * kl[first_sparse:].sum()

    delta4 = (a4 - a1) * a4 * (1 - a4)
    g, delta3 = (w3[WINDOWS] @ delta4).reshape(2, 4, m), np.empty((2, 4, m))
    for f, p in np.ndindex(2, m):
        jacobian = smoothmax_jacobian(groups[f, :, p], slip == "off-diagonal derivative")
        # The printed sum of derivatives is never weighted by g, in either way of reading it.
        delta3[f, :, p] = {
            "plain sum": smoothmax_jacobian(g[f, :, p]).sum(axis=0),
            "plain sum times g": jacobian.sum(axis=0) * g[f, :, p],
        }.get(slip, jacobian @ g[f, :, p])
    pull = BETA * ((1 - RHO) / (1 - mean) - RHO / mean) * (np.arange(8) >= 4)
    delta2 = (delta3.reshape(8, m) + pull[:, None]) * a2 * (1 - a2)
    dw1 = np.bincount(WINDOWS.ravel(), (delta2 @ a1.T).ravel()) / m + LAMBDA * w1
    dw3 = np.bincount(WINDOWS.ravel(), (a3 @ delta4.T).ravel()) / m + LAMBDA * w3
    return cost, np.r_[dw1, dw3, delta2.mean(axis=1), delta4.mean(axis=1)]


def passes_gradient_check(slip):
    measured = finite_differences(lambda theta: smoothmax_network(theta, slip)[0], THETA)
    return np.allclose(smoothmax_network(THETA, slip)[1], measured, atol=1e-6)


def test_the_corrected_network_passes_and_is_ours():
    assert passes_gradient_check(slip=None)
    ours = SmoothmaxAutoencoder(2, 3, 2, alpha=ALPHA, center=0, shared_bias=False, **SETTINGS)
    for mine, written in zip(
        ours.cost_and_gradient(THETA, PATCHES.T), smoothmax_network(THETA), strict=True
    ):
        np.testing.assert_allclose(mine, written, atol=1e-10)


@pytest.mark.parametrize(
    "slip",
    [
        "decay sums W",
        "off-diagonal derivative",
        "plain sum",
        "plain sum times g",
        "a3 is compared",
        "sparsity starts at k",
    ],
)
def test_each_printed_form_fails_the_gradient_check(slip):
    assert not passes_gradient_check(slip)


def test_smoothmax_derivative_off_the_diagonal():
    x = np.array([0.2, 0.7, 0.6])
    measured = finite_differences(lambda x: smoothmax(x, ALPHA), x)
    assert np.allclose(smoothmax_jacobian(x), measured, atol=1e-6)
    assert not np.allclose(smoothmax_jacobian(x, printed=True), measured, atol=0.1)


def test_hidden_error_of_the_plain_autoencoder_uses_w2():
    network = SparseAutoencoder(4, 2, transfer="logistic", sparsity_weight=0)
    theta = THETA[:40]
    w1, w2, b1, b2 = np.split(theta, [16, 32, 36])
    weights = {1: w1.reshape(4, 4), 2: w2.reshape(4, 4).T}  # three layers have two sets
    a2 = expit(weights[1] @ PATCHES + b1[:, None])
    a3 = expit(weights[2] @ a2 + b2[:, None])
    measured = finite_differences(lambda t: network.cost_and_gradient(t, PATCHES.T)[0], theta)

    def is_right(layer):
        delta2 = weights[layer].T @ ((a3 - PATCHES) * a3 * (1 - a3)) * a2 * (1 - a2)
        return np.allclose(delta2.mean(axis=1), measured[32:36], atol=1e-7)

    assert [layer for layer in weights if is_right(layer)] == [2]


def test_classifier_error_is_output_minus_target():
    x, y = PATCHES.T, np.array([0, 1, 2, 0, 1, 1])
    network = PatchClassifier(2, max_iter=1, random_state=0).fit(x, y)
    a, t = network.predict_proba(x), np.eye(3)[y]
    measured = finite_differences(
        lambda p: network.cost_and_gradient(p, x, y)[0], network.parameters_
    )
    assert np.allclose((a - t).mean(axis=0), measured[-3:], atol=1e-7)
    assert not np.allclose((t - a).mean(axis=0), measured[-3:], atol=1e-3)


def test_the_kernel_is_a_gaussian_only_with_the_distance_squared():
    rows, columns = np.mgrid[-200:201, -200:201]
    distance = np.hypot(rows, columns)

    def is_gaussian_of_sigma_3(kernel):
        return np.allclose([kernel.sum(), np.sum(kernel * rows**2)], [1, 3**2])

    assert is_gaussian_of_sigma_3(gaussian_kernel(distance, 3))
    assert not is_gaussian_of_sigma_3(np.exp(-distance / (2 * 3**2)) / (2 * np.pi * 3**2))
