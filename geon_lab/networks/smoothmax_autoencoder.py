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

    With the default `center` and `shared_bias` a super-feature *slides*: when an edge moves
    through the patch, the winning window moves with it. Neither changes the published network,
    in which window k simply has the bias b − `center` × Σ w_k.

    Parameters
    ----------
    n_super_features : int
        How many super-features to learn.
    feature_size, patch_size : int
        The sides of a super-feature and of a patch, in pixels.
    alpha : float
        α, the sharpness of the smoothmax.
    selective_sparsity : bool
        Whether the first super-feature is exempt from the sparsity penalty (section 4.2.4).
    center : float
        What the encoder takes off every pixel. With 0 all pixels are positive, so the window
        with the largest sum of weights tends to win whatever the patch shows.
    shared_bias : bool
        Whether a super-feature's windows share one bias. With one each, some windows can win
        by their bias alone.
    transfer : {"gompertz", "logistic"} or Transfer
        The transfer function of the hidden and output layers.
    penalty : {"kl", "log"}
        The sparsity penalty, paid by each window.
    rho : float
        ρ, the mean activation that the KL penalty asks of a window.
    sparsity_weight, weight_decay : float
        β and λ, the weights of the sparsity penalty and of the squared weights. A shared weight
        counts once.
    max_iter : int
        The number of L-BFGS steps.
    max_patches : int or None
        Train on a random sample of at most this many patches; None takes them all.
    random_state : int or None
        The seed of the initial weights and of that sample.

    Attributes
    ----------
    parameters_ : ndarray
        The encoder's weights, the decoder's, the hidden biases and the output biases.
        `weight_images` returns the first two as squares.
    cost_history_ : ndarray, shape (steps + 1, 3)
        Reconstruction error, weight decay and sparsity penalty at the start and after each step.

    Examples
    --------
    Two super-features of 6×6, which have nine windows each, learn to copy 4×4 patches of edges.

    >>> edges = np.array([np.tile(np.arange(4) >= k, 4) for k in (1, 2, 3)], dtype=float)
    >>> network = SmoothmaxAutoencoder(2, 6, patch_size=4, alpha=10, random_state=0).fit(edges)
    >>> codes = network.transform(edges)
    >>> codes.shape
    (3, 18)
    >>> network.inverse_transform(codes)[1].reshape(4, 4).round()
    array([[0., 0., 1., 1.],
           [0., 0., 1., 1.],
           [0., 0., 1., 1.],
           [0., 0., 1., 1.]])
    """

    def __init__(
        self,
        n_super_features: int = 4,
        feature_size: int = 24,
        patch_size: int = 10,
        *,
        alpha: float = 100.0,
        selective_sparsity: bool = True,
        center: float = 0.5,
        shared_bias: bool = True,
        transfer: str | Transfer = "gompertz",
        penalty: str = "kl",
        rho: float = 0.003,
        sparsity_weight: float = 0.03,
        weight_decay: float = 0.003,
        max_iter: int = 150,
        max_patches: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_super_features = n_super_features
        self.feature_size = feature_size
        self.patch_size = patch_size
        self.alpha = alpha
        self.selective_sparsity = selective_sparsity
        self.center = center
        self.shared_bias = shared_bias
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

    def _bias_index(self, n_features: int, n_windows: int) -> np.ndarray:
        if self.shared_bias:
            return super()._bias_index(n_features, n_windows)
        return np.arange(n_features * n_windows)
