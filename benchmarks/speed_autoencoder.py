"""The smoothmax autoencoder beside PyTorch autograd, and the stages that follow it."""

import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import Row, median_seconds

from geon_lab.experiments.dissertation.patch_data import PatchData
from geon_lab.experiments.dissertation.patch_trials import training_patches
from geon_lab.networks import backpropagation, transfer
from geon_lab.networks.exponential import EXPONENT_LIMIT
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.patches import ScaledPatches, halton_centers
from geon_lab.primitives.regions import grow_regions, neighbor_graph, remove_outliers
from geon_lab.primitives.smoothing import KernelSmoother

N_FEATURES = SmoothmaxAutoencoder().n_super_features
PUBLISHED = (24, 3_000)  # a super-feature's side and the number of patches, as in notebook 07
SIZES = [(18, 3_000), PUBLISHED, (24, 20_000), (24, 100_000)]


def autograd(network, parameters, patches):
    """The same cost in PyTorch, with the shared weights unfolded into one dense product."""
    n, side, patch = network.n_super_features, network.feature_size, network.patch_size
    n_windows = (side - patch + 1) ** 2
    theta = torch.tensor(parameters, dtype=torch.float32, requires_grad=True)
    x = torch.from_numpy(patches)
    w1, w3, b1, b3 = theta.split([n * side**2, n * side**2, n, patch**2])

    def windows(w):
        return w.view(n, side, side).unfold(1, patch, 1).unfold(2, patch, 1).reshape(-1, patch**2)

    def gompertz(z):
        return torch.exp(-torch.exp(-z))

    z2 = torch.addmm(b1.repeat_interleave(n_windows), x - network.center, windows(w1).T)
    a2 = gompertz(z2).view(-1, n, n_windows)
    a3 = (a2 * torch.softmax(network.alpha * a2, dim=2)).flatten(1)
    a4 = gompertz(torch.addmm(b3, a3, windows(w3)))
    rho, mean = network.rho, a2.mean(dim=0)[1:]
    kl = rho * torch.log(rho / mean) + (1 - rho) * torch.log((1 - rho) / (1 - mean))
    cost = (a4 - x).square().sum() / (2 * len(x)) + network.sparsity_weight * kl.sum()
    cost = cost + network.weight_decay / 2 * (w1 @ w1 + w3 @ w3)
    cost.backward()
    return cost.item(), theta.grad.numpy()


def five_products(patches, n_hidden):
    """The matrix products that any dense backpropagation needs, in cache-sized blocks."""
    weights = np.full((n_hidden, patches.shape[1]), 0.1, np.float32)
    hidden = np.empty((n_hidden, 250), np.float32)
    for block in patches.reshape(-1, 250, patches.shape[1]):
        output = weights.T @ np.matmul(weights, block.T, out=hidden)
        hidden @ output.T
        np.matmul(weights, output, out=hidden) @ block


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def against_pytorch(patches, side, n_threads):
    network = SmoothmaxAutoencoder(feature_size=side, random_state=0, max_iter=50).fit(
        patches[:1000]
    )
    theta, our_answers, their_answers = network.parameters_, [], []
    # PyTorch needs seconds a call at the largest size, which is timed once, already warm.
    timed = partial(median_seconds, repeats=11 if len(patches) < 5000 else 3)
    timed = once if (side, len(patches)) == SIZES[-1] else timed
    torch.set_num_threads(n_threads)
    with threadpool_limits(n_threads):
        ours = timed(lambda: our_answers.append(network.cost_and_gradient(theta, patches)))
        torch.set_flush_denormal(True)
        peer = timed(lambda: their_answers.append(autograd(network, theta, patches)))
        torch.set_flush_denormal(False)
    for mine, theirs in zip(our_answers[0], their_answers[0], strict=True):
        assert np.linalg.norm(mine - theirs) < 1e-2 * np.linalg.norm(mine)

    n_hidden = N_FEATURES * (side - 9) ** 2
    floor = timed(lambda: five_products(patches, n_hidden)) if n_threads == 1 else None
    work = f"autoencoder gradient, {N_FEATURES} × {side}×{side}, {len(patches):,} patches, "
    target = "2×" if side == PUBLISHED[0] else "ahead"
    return Row(
        work + ["one thread", "two threads"][n_threads - 1], ours, "PyTorch", peer, target, floor
    )


def numpy_gompertz(z, slopes, alpha, beta, gamma):
    exponent = np.maximum(beta * np.exp(np.minimum(gamma * z, EXPONENT_LIMIT)), -EXPONENT_LIMIT)
    np.multiply(alpha, np.exp(exponent), out=z)
    np.multiply(gamma * exponent, z, out=slopes)


def numpy_forward(x, alpha, shares, s):
    powers = np.exp(np.maximum(alpha * (x - x.max(axis=1, keepdims=True)), -EXPONENT_LIMIT))
    np.divide(powers, powers.sum(axis=1, keepdims=True), out=shares)
    np.multiply(x, shares, out=s)


def numpy_backward(x, alpha, shares, g):
    gx = g * x
    np.multiply(shares, g + alpha * (gx - (gx * shares).sum(axis=1, keepdims=True)), out=g)


def against_numpy(patches):
    """What the three numba kernels save: the same blocks, with NumPy in their place."""
    network = SmoothmaxAutoencoder(random_state=0, max_iter=50).fit(patches)
    gradient = partial(network.cost_and_gradient, network.parameters_, patches)
    ours, cost = median_seconds(gradient, 11), gradient()[0]
    with (
        mock.patch.object(backpropagation, "smoothmax_forward", numpy_forward),
        mock.patch.object(network, "backward", numpy_backward),
        mock.patch.object(transfer, "_gompertz", numpy_gompertz),
    ):
        peer = median_seconds(gradient, 11)
        assert np.isclose(gradient()[0], cost, rtol=1e-4)
    work = f"autoencoder gradient, {N_FEATURES} × 24×24, {len(patches):,} patches, one thread"
    return Row(work, ours, "no kernels", peer)


def million_patches(pool):
    network, patches = SmoothmaxAutoencoder(random_state=0), np.resize(pool, (10**6, 100))
    theta = network.initial_parameters()
    tracemalloc.start()
    seconds = once(lambda: network.cost_and_gradient(theta, patches))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    work = f"autoencoder gradient, a million patches: {peak / 1e6:.0f} MB above them"
    return Row(work, seconds, target="under 500 MB")


def later_stages(shape):
    centers = np.unique(halton_centers(shape, 10, shape[0] * shape[1] // 2), axis=0)
    tiles = (centers // 40).sum(axis=1) % 4
    scores = np.eye(4)[tiles] / 2 + np.random.default_rng(0).random((len(centers), 4)) / 1.5
    labels = scores.argmax(axis=1)

    def group():
        edges = neighbor_graph(centers)
        grow_regions(edges, remove_outliers(centers, labels, grow_regions(edges, labels), 5))

    size = f"{shape[1]}×{shape[0]}, {len(centers):,} patches"
    yield Row(
        f"smoothing, {size}", median_seconds(lambda: KernelSmoother().smooth(centers, scores), 1)
    )
    yield Row(f"region growing, {size}", median_seconds(group, 1))


def rows() -> Iterator[Row]:
    pool = training_patches(PatchData(n_training_scenes=30).training(0), ScaledPatches(stride=2))
    pool = np.random.default_rng(0).permutation(pool)
    for side, n_patches in SIZES:
        for n_threads in (1, 2):
            yield against_pytorch(np.resize(pool, (n_patches, 100)), side, n_threads)
    yield against_numpy(pool[: PUBLISHED[1]])
    yield million_patches(pool)
    for shape in [(144, 176), (480, 640)]:
        yield from later_stages(shape)
