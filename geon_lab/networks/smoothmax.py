"""Smoothmax, a differentiable maximum that keeps the winner's place (dissertation, 4.2.1).

`smoothmax` is the formula. The kernels compute it, and its gradient, without temporary arrays. They
take arrays of shape (super-features, windows, patches), so that the innermost loop is the longest.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from geon_lab.networks.exponential import clamped_exp, kernel


def smoothmax(x: ArrayLike, alpha: float) -> np.ndarray:
    """Keep the largest value along the last axis in its place, and push the others towards zero.

    An α of 0 shares equally, and a large one gives a hard maximum.

    >>> smoothmax([0.2, 0.9, 0.5], alpha=100).round(3)
    array([0. , 0.9, 0. ])
    """
    x = np.atleast_1d(np.asarray(x, dtype=float))
    return x * softmax(alpha * x, axis=-1)  # s_k = x_k e^(α x_k) / Σ_i e^(α x_i)


@kernel
def smoothmax_forward(x: np.ndarray, alpha: float, shares: np.ndarray, s: np.ndarray) -> None:
    """Fill `shares` with E = softmax(αx), and `s` with x · E."""
    n_features, n_windows, n_patches = x.shape
    for f in range(n_features):
        # Subtracting the largest exponent changes no share and prevents overflow.
        largest = alpha * x[f, 0]
        for k in range(n_windows):
            for p in range(n_patches):
                largest[p] = max(largest[p], alpha * x[f, k, p])
        total = np.zeros(n_patches, x.dtype)
        for k in range(n_windows):
            for p in range(n_patches):
                power = clamped_exp(alpha * x[f, k, p] - largest[p])
                shares[f, k, p] = power
                total[p] += power
        scale = np.reciprocal(total)
        for k in range(n_windows):
            for p in range(n_patches):
                share = shares[f, k, p] * scale[p]
                shares[f, k, p] = share
                s[f, k, p] = x[f, k, p] * share


@kernel
def smoothmax_backward(x: np.ndarray, alpha: float, shares: np.ndarray, g: np.ndarray) -> None:
    """Turn `g` from the cost's gradient with respect to s into that with respect to x."""
    n_features, n_windows, n_patches = x.shape
    for f in range(n_features):
        g_dot_s = np.zeros(n_patches, x.dtype)
        for k in range(n_windows):
            for p in range(n_patches):
                g_dot_s[p] += g[f, k, p] * x[f, k, p] * shares[f, k, p]
        for k in range(n_windows):
            for p in range(n_patches):
                # δ_k = E_k (g_k + α (g_k x_k − Σ_m g_m s_m)); the printed form is in docs/errata.md
                g_k = g[f, k, p]
                g[f, k, p] = shares[f, k, p] * (g_k + alpha * (g_k * x[f, k, p] - g_dot_s[p]))
