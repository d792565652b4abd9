"""The convolutional smoothmax sparse autoencoder (dissertation, section 4.2)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from geon_lab.networks.autoencoder import Autoencoder
from geon_lab.networks.transfer import Transfer


class SmoothmaxAutoencoder(Autoencoder):
    """An autoencoder whose features are larger than its patches.

    Every patch-sized window of a super-feature is one hidden unit, so neighbouring units share
    most of their weights. A smoothmax over each super-feature keeps the window that fits best,
    and the decoder rebuilds the patch from the same windows of its own super-features.

    Parameters
    ----------
    n_super_features : int
    feature_size, patch_size : int
        The sides of a super-feature and of a patch, in pixels.
    alpha : float
        α, the sharpness of the smoothmax.
    selective_sparsity : bool
        Whether the first super-feature is exempt from the sparsity penalty (section 4.2.4).
    transfer, penalty, rho, sparsity_weight, weight_decay, max_iter, max_patches, random_state
        As in `geon_lab.networks.autoencoder.SparseAutoencoder`. Weight decay counts a shared
        weight once.
    """

    def __init__(
        self,
        n_super_features: int = 24,
        feature_size: int = 12,
        patch_size: int = 10,
        *,
        alpha: float = 100.0,
        selective_sparsity: bool = True,
        transfer: str | Transfer = "gompertz",
        penalty: str = "kl",
        rho: float = 0.08,
        sparsity_weight: float = 0.05,
        weight_decay: float = 1e-3,
        max_iter: int = 200,
        max_patches: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_super_features = n_super_features
        self.feature_size = feature_size
        self.patch_size = patch_size
        self.alpha = alpha
        self.selective_sparsity = selective_sparsity
        self.transfer = transfer
        self.penalty = penalty
        self.rho = rho
        self.sparsity_weight = sparsity_weight
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.max_patches = max_patches
        self.random_state = random_state

    def _weight_index(self) -> np.ndarray:
        n, side, patch = self.n_super_features, self.feature_size, self.patch_size
        if n < 1 or not 1 <= patch <= side:
            raise ValueError(
                "there must be a super-feature, no smaller than a patch; got "
                f"n_super_features={n}, feature_size={side}, patch_size={patch}"
            )
        weights = np.arange(n * side**2).reshape(n, side, side)
        windows = sliding_window_view(weights, (patch, patch), axis=(1, 2))
        return windows.reshape(n, -1, patch**2)

    def _alpha(self) -> float:
        if not 0 <= self.alpha < np.inf:
            raise ValueError(f"alpha must be finite and not negative, not {self.alpha}")
        return self.alpha

    def _n_exempt_features(self) -> int:
        return 1 if self.selective_sparsity else 0
