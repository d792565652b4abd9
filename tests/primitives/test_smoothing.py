import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geon_lab.primitives.smoothing import KernelSmoother, gaussian_kernel


@pytest.mark.parametrize(("tau", "sigma"), [(0.15, 7), (0.02, 3), (0.5, 0.3), (0.2, 500), (1, 3)])
def test_the_result_is_the_limit_of_the_published_iteration(tau, sigma):
    rng = np.random.default_rng(0)
    centers, raw = rng.integers(-10, 30, (300, 2)), rng.random((300, 3))  # some centres repeat
    kernel = gaussian_kernel(cdist(centers, centers), sigma)
    kernel /= kernel.sum(axis=1, keepdims=True)
    scores = raw
    for _ in range(800):
        scores = tau * raw + (1 - tau) * kernel @ scores
    np.testing.assert_allclose(KernelSmoother(tau, sigma).smooth(centers, raw), scores, atol=1e-5)


@pytest.mark.parametrize("n", [0, 1])
def test_a_patch_without_neighbours_keeps_its_scores(n):
    scores = np.tile([0.0, 0.2, 0.8], (n, 1))
    np.testing.assert_allclose(KernelSmoother().smooth(np.full((n, 2), 7), scores), scores)


def test_memory_grows_with_the_patches_and_not_with_their_square():
    centers = np.argwhere(np.ones((200, 200)))
    scores = np.random.default_rng(0).random((len(centers), 1))
    tracemalloc.start()
    KernelSmoother().smooth(centers, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * len(centers)


@pytest.mark.parametrize(
    ("smoother", "centers", "scores", "message"),
    [
        (KernelSmoother(tau=0), [[1, 1]], [[1.0]], "tau"),
        (KernelSmoother(sigma=-1), [[1, 1]], [[1.0]], "sigma"),
        (KernelSmoother(), [[1.5, 1]], [[1.0]], "integer"),
        (KernelSmoother(), [[1, 1]], [[1.0], [0.0]], "centers"),
        (KernelSmoother(), [[1, 1]], [[np.nan]], "NaN"),
    ],
)
def test_bad_input_is_named(smoother, centers, scores, message):
    with pytest.raises(ValueError, match=message):
        smoother.smooth(centers, scores)
