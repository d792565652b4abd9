"""The sparse autoencoder (dissertation, section 2.3), and what the smoothmax one shares with it."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import resample
from sklearn.utils.validation import check_array, check_is_fitted

from geon_lab.networks.backpropagation import BlockSums, Layers
from geon_lab.networks.smoothmax import smoothmax_backward
from geon_lab.networks.sparsity import kl_penalty, log_penalty
from geon_lab.networks.training import Watcher, blocks, minimize_lbfgs, sum_over_blocks
from geon_lab.networks.transfer import Transfer, as_transfer

BLOCK_SIZE = 256


class Autoencoder(TransformerMixin, BaseEstimator, ABC):
    """Cost, gradient and training; a subclass says how its hidden units share weights.

    The parameter vector holds the encoder's weights, the decoder's, the hidden units' biases
    and a bias for each pixel, in that order.
    """

    patch_size: int
    transfer: str | Transfer
    penalty: str
    rho: float
    sparsity_weight: float
    weight_decay: float
    max_iter: int
    max_patches: int | None
    random_state: int | None
    # What the plain autoencoder has no use for; `SmoothmaxAutoencoder` makes them parameters.
    alpha: float = 0.0
    selective_sparsity: bool = False
    center: float = 0.0
    backward = staticmethod(smoothmax_backward)  # notebook 07 tries the printed one in its place

    @abstractmethod
    def _weight_index(self) -> np.ndarray:
        """Which weight joins each unit to each pixel, (features, windows, pixels)."""

    def _bias_index(self, n_features: int, n_windows: int) -> np.ndarray:
        """Which bias each hidden unit takes: here, that of its feature."""
        return np.repeat(np.arange(n_features), n_windows)

    def initial_parameters(self) -> np.ndarray:
        """Small random weights and zero biases."""
        index = self._weight_index()
        weights = np.random.default_rng(self.random_state).normal(0, 0.01, 2 * (index.max() + 1))
        n_biases = self._bias_index(*index.shape[:2]).max() + 1 + index.shape[2]
        return np.concatenate([weights, np.zeros(n_biases)])

    def cost_and_gradient(
        self, parameters: ArrayLike, patches: ArrayLike
    ) -> tuple[float, np.ndarray]:
        """The cost J and its gradient, computed in the precision of `patches` (n, pixels)."""
        terms, gradient = self._terms_and_gradient(np.asarray(parameters), self._checked(patches))
        return float(terms.sum()), gradient

    def fit(self, X: ArrayLike, y: object = None, after_step: Watcher | None = None) -> Self:
        """Learn to reconstruct the patches `X`, (n, pixels), whose values lie between 0 and 1."""
        patches = self._checked(X)
        if patches.min() < -0.01 or patches.max() > 1.01:
            raise ValueError(
                "a sigmoid can only reconstruct values between 0 and 1, but these patches run "
                f"from {patches.min():.3g} to {patches.max():.3g}: scale them first"
            )
        if self.max_patches is not None and len(patches) > self.max_patches:
            patches = resample(
                patches, replace=False, n_samples=self.max_patches, random_state=self.random_state
            )
        self.parameters_, self.cost_history_ = minimize_lbfgs(
            lambda parameters: self._terms_and_gradient(parameters, patches),
            self.initial_parameters(),
            self.max_iter,
            "autoencoder",
            after_step,
        )
        self.n_features_in_ = patches.shape[1]
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The code of each patch, which the decoder reads, (n, hidden units)."""
        return self._encode(X, after_smoothmax=True)

    def hidden_activations(self, X: ArrayLike) -> np.ndarray:
        """a⁽²⁾, on whose mean the sparsity penalty acts, (n, hidden units)."""
        return self._encode(X, after_smoothmax=False)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The patches reconstructed from their codes, (n, pixels)."""
        check_is_fitted(self)
        codes = check_array(X, dtype=[np.float64, np.float32])
        layers = self._layers(self.parameters_, self._weight_index(), codes.dtype)
        if codes.shape[1] != len(layers.decoder):
            raise ValueError(f"a code has {len(layers.decoder)} values, not {codes.shape[1]}")
        return layers.decode(codes.T)[0].T

    def weight_images(self) -> np.ndarray:
        """The encoder's and the decoder's features as square images, (2, features, side, side)."""
        check_is_fitted(self)
        index = self._weight_index()
        n_weights = index.max() + 1
        side = round(np.sqrt(n_weights / len(index)))
        return self.parameters_[: 2 * n_weights].reshape(2, len(index), side, side)

    def _terms_and_gradient(
        self, parameters: np.ndarray, patches: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if not (self.weight_decay >= 0 and self.sparsity_weight >= 0):
            raise ValueError("weight_decay and sparsity_weight must be zero or positive")
        m, index = len(patches), self._weight_index()
        layers = self._layers(parameters, index, patches.dtype)
        sums = BlockSums(*sum_over_blocks(layers.backpropagate, blocks(patches, BLOCK_SIZE)))
        penalty, penalty_slope = self._sparsity(sums.activation / m, layers.n_windows)
        encoder = sums.encoder_gradient + penalty_slope[:, np.newaxis] * sums.activation_gradient
        gradient = np.concatenate(
            [
                # A shared weight's gradient is the sum over every place where it is used.
                np.bincount(index.ravel(), encoder[:, :-1].ravel()),
                np.bincount(index.ravel(), sums.decoder_gradient.ravel()),
                np.bincount(self._bias_index(*index.shape[:2]), encoder[:, -1]),
                sums.output_bias_gradient,
            ]
        )
        gradient /= m
        weights = parameters[: 2 * (index.max() + 1)]
        gradient[: len(weights)] += self.weight_decay * weights
        # J = (1/m) Σ ½ ‖a⁽⁴⁾ − a⁽¹⁾‖² + (λ/2) Σ W² + β Σ penalty(ρ̂)
        decay = self.weight_decay / 2 * np.square(weights).sum()
        return np.array([sums.error / m, decay, penalty.sum()]), gradient

    def _sparsity(self, mean: np.ndarray, n_windows: int) -> np.ndarray:
        """β × the penalty on each hidden unit, and β × its derivative."""
        if self.penalty not in ("kl", "log"):
            raise ValueError(f"penalty must be 'kl' or 'log', not {self.penalty!r}")
        terms = np.array(kl_penalty(mean, self.rho) if self.penalty == "kl" else log_penalty(mean))
        if self.selective_sparsity:
            terms[:, :n_windows] = 0  # the first feature pays nothing (section 4.2.4)
        return self.sparsity_weight * terms

    def _layers(self, parameters: np.ndarray, index: np.ndarray, dtype: DTypeLike) -> Layers:
        if not 0 <= self.alpha < np.inf:
            raise ValueError(f"alpha must be finite and not negative, not {self.alpha}")
        n_features, n_windows, n_pixels = index.shape
        index, bias_index = index.reshape(-1, n_pixels), self._bias_index(n_features, n_windows)
        ends = np.cumsum([index.max() + 1, index.max() + 1, bias_index.max() + 1, n_pixels])
        if parameters.shape != (ends[-1],):
            raise ValueError(f"this network has {ends[-1]} parameters, not {parameters.shape}")
        encoder, decoder, hidden_bias, output_bias = np.split(parameters.astype(dtype), ends[:-1])
        return Layers(
            encoder=np.column_stack([encoder[index], hidden_bias[bias_index]]),
            decoder=decoder[index],
            output_bias=output_bias,
            transfer=as_transfer(self.transfer),
            n_windows=n_windows,
            alpha=self.alpha,
            center=float(self.center),
            backward=self.backward,
        )

    def _encode(self, X: ArrayLike, after_smoothmax: bool) -> np.ndarray:
        check_is_fitted(self)
        patches = self._checked(X)
        layers = self._layers(self.parameters_, self._weight_index(), patches.dtype)
        codes = np.empty((len(patches), len(layers.encoder)), patches.dtype)
        for block, code in zip(blocks(patches, BLOCK_SIZE), blocks(codes, BLOCK_SIZE), strict=True):
            a2, a3 = layers.encode(block)
            code[...] = (a3 if after_smoothmax else a2).T
        return codes

    def _checked(self, X: ArrayLike) -> np.ndarray:
        patches = check_array(X, dtype=[np.float64, np.float32], input_name="patches")
        if patches.shape[1] != self.patch_size**2:
            raise ValueError(
                f"a patch of {self.patch_size}×{self.patch_size} is a row of "
                f"{self.patch_size**2} values, but these rows have {patches.shape[1]}"
            )
        return patches


class SparseAutoencoder(Autoencoder):
    """The plain sparse autoencoder: every hidden unit has a patch-sized feature of its own.

    Parameters
    ----------
    n_hidden : int
        The number of hidden units.
    patch_size, transfer, penalty, rho, sparsity_weight, weight_decay
        As in `SmoothmaxAutoencoder`, whose learned attributes it has too.
    max_iter, max_patches, random_state
        Likewise.
    """

    def __init__(
        self,
        n_hidden: int = 25,
        patch_size: int = 10,
        *,
        transfer: str | Transfer = "gompertz",
        penalty: str = "kl",
        rho: float = 0.08,
        sparsity_weight: float = 0.05,
        weight_decay: float = 1e-3,
        max_iter: int = 200,
        max_patches: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.patch_size = patch_size
        self.transfer = transfer
        self.penalty = penalty
        self.rho = rho
        self.sparsity_weight = sparsity_weight
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.max_patches = max_patches
        self.random_state = random_state

    def _weight_index(self) -> np.ndarray:
        if self.n_hidden < 1 or self.patch_size < 1:
            raise ValueError("n_hidden and patch_size must be at least 1")
        return np.arange(self.n_hidden * self.patch_size**2).reshape(self.n_hidden, 1, -1)
