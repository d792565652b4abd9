"""Limited kernel smoothing of class scores (dissertation, section 5.2.1)."""

import numpy as np
from scipy import ndimage
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.base import BaseEstimator


def gaussian_kernel(distance: np.ndarray, sigma: float) -> np.ndarray:
    """K = exp(−d² / 2σ²) / 2πσ². The dissertation leaves d unsquared (docs/errata.md)."""
    return np.exp(-np.square(distance) / (2 * sigma**2)) / (2 * np.pi * sigma**2)


class KernelSmoother(BaseEstimator):
    """Let each patch's scores lean on its neighbours', without forgetting its own.

    The dissertation repeats C ← τ C⁽⁰⁾ + (1 − τ) K̄ C until nothing changes, where K̄ is the
    Gaussian kernel between patch centres with each row scaled to sum to 1. This class returns
    that limit.

    Parameters
    ----------
    tau : float
        τ, the weight of a patch's own raw scores; 1 leaves them as they are.
    sigma : float
        σ, the kernel's width in pixels.
    """

    def __init__(self, tau: float = 0.2, sigma: float = 3.0) -> None:
        self.tau = tau
        self.sigma = sigma

    def smooth(self, centers: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The limit C, from the raw scores C⁽⁰⁾."""
        centers, scores = np.asarray(centers), np.asarray(scores, dtype=float)
        self._check(centers, scores)
        if len(centers) == 0:
            return scores
        corners = centers - centers.min(axis=0)
        shape = tuple(corners.max(axis=0) + 1)
        pixels = np.ravel_multi_index(corners.T, shape)
        radius = int(min(np.ceil(5 * self.sigma), max(shape)))

        def weighted_sums(values: np.ndarray) -> np.ndarray:
            # K times a vector is a blur of an image that holds its entries, so K is never built.
            image = np.bincount(pixels, values, shape[0] * shape[1]).reshape(shape)
            return ndimage.gaussian_filter(image, self.sigma, mode="constant", radius=radius).take(
                pixels
            )

        # At the limit, (I − (1 − τ) D⁻¹K) C = τ C⁽⁰⁾, with D the row sums of K. For u = √D C the
        # matrix is symmetric, and conjugate gradients need about 1/√τ blurs instead of 1/τ.
        root = np.sqrt(weighted_sums(np.ones(len(pixels))))
        system = LinearOperator(
            (len(pixels), len(pixels)),
            matvec=lambda u: u - (1 - self.tau) * weighted_sums(u / root) / root,
            dtype=float,
        )
        limit = [cg(system, self.tau * root * raw, rtol=1e-6)[0] / root for raw in scores.T]
        # The limit is an average of raw scores; rounding must not carry it outside their range.
        return np.clip(np.transpose(limit), scores.min(), scores.max())

    def _check(self, centers: np.ndarray, scores: np.ndarray) -> None:
        if not (0 < self.tau <= 1 and 0 < self.sigma < np.inf):
            raise ValueError(
                f"smoothing needs 0 < tau ≤ 1 and sigma > 0, not tau={self.tau}, sigma={self.sigma}"
            )
        if scores.ndim != 2 or centers.shape != (len(scores), 2) or centers.dtype.kind not in "iu":
            raise ValueError("centers must be (n, 2) integer pixels, and scores (n, classes)")
        if not np.isfinite(scores).all():
            raise ValueError("the scores to be smoothed hold NaN or infinity")
