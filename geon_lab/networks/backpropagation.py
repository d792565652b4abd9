"""One block of patches through the autoencoder and back (dissertation, section 4.2.2).

As in the dissertation, each column of an activation is one patch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geon_lab.networks.smoothmax import smoothmax_backward, smoothmax_forward
from geon_lab.networks.transfer import Transfer


class BlockSums(NamedTuple):
    """Sums over a block's patches. In the gradients, the last column belongs to the bias."""

    error: np.ndarray  # Σ ½ ‖a⁽⁴⁾ − a⁽¹⁾‖²
    encoder_gradient: np.ndarray  # of the error, (hidden, pixels + 1)
    decoder_gradient: np.ndarray  # of the error, (hidden, pixels)
    output_bias_gradient: np.ndarray  # of the error, (pixels,)
    activation: np.ndarray  # Σ a⁽²⁾, (hidden,)
    activation_gradient: np.ndarray  # of each unit's Σ a⁽²⁾, (hidden, pixels + 1)


@dataclass(frozen=True)
class Layers:
    """An autoencoder with its shared weights written out, one row for each hidden unit."""

    encoder: np.ndarray  # W⁽¹⁾, with b⁽¹⁾ as its last column, (hidden, pixels + 1)
    decoder: np.ndarray  # W⁽³⁾ transposed, (hidden, pixels)
    output_bias: np.ndarray  # b⁽³⁾, (pixels,)
    transfer: Transfer
    n_windows: int  # consecutive hidden units that share a smoothmax; with one, it changes nothing
    alpha: float  # α, the sharpness of the smoothmax
    center: float  # what is taken off every pixel before the encoder sees it
    backward: Callable[..., None] = smoothmax_backward

    def encode(self, patches: np.ndarray) -> np.ndarray:
        """The activations a⁽²⁾ and the smoothmax outputs a⁽³⁾ of patches, (2, hidden, n)."""
        return self._forward(_with_ones(patches - self.center))[2:]

    def decode(self, a3: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The copies a⁽⁴⁾ = f(W⁽³⁾ a⁽³⁾ + b⁽³⁾) of codes, and f′ there, each (pixels, n)."""
        a4 = self.decoder.T @ a3
        a4 += self.output_bias[:, np.newaxis]
        slopes = np.empty_like(a4)
        self.transfer.activate(a4, slopes)
        return a4, slopes

    def backpropagate(self, patches: np.ndarray) -> BlockSums:
        """The reconstruction error of patches, (n, pixels), and what its gradient needs."""
        a1 = _with_ones(patches - self.center)
        shares, slopes, a2, a3 = self._forward(a1)
        a4, output_slopes = self.decode(a3)
        residual = a4 - patches.T
        delta4 = residual * output_slopes  # δ⁽⁴⁾ = (a⁽⁴⁾ − a⁽¹⁾) · f′(z⁽⁴⁾)
        decoder_gradient = a3 @ delta4.T

        delta = np.matmul(self.decoder, delta4, out=a3)  # g = W⁽³⁾ᵀ δ⁽⁴⁾
        alpha = a2.dtype.type(self.alpha)
        self.backward(self._grouped(a2), alpha, self._grouped(shares), self._grouped(delta))
        delta *= slopes  # δ⁽²⁾ = δ⁽³⁾ · f′(z⁽²⁾), without the sparsity term
        # That term needs ρ̂, known only after the last block. It is a multiple of the gradient of
        # ρ̂, so summing that gradient now saves keeping every patch's activations.
        return BlockSums(
            error=np.square(residual).sum().astype(float) / 2,
            encoder_gradient=delta @ a1,
            decoder_gradient=decoder_gradient,
            output_bias_gradient=delta4.sum(axis=1),
            activation=(a2 @ np.ones(len(a1), a1.dtype)).astype(float),
            activation_gradient=slopes @ a1,
        )

    def _forward(self, a1: np.ndarray) -> np.ndarray:
        # One allocation, which the next block reuses while it is still in the cache.
        work = np.empty((4, len(self.encoder), len(a1)), a1.dtype)
        shares, slopes, a2, a3 = work
        np.matmul(self.encoder, a1.T, out=a2)  # z⁽²⁾ = W⁽¹⁾ a⁽¹⁾ + b⁽¹⁾
        self.transfer.activate(a2, slopes)  # a⁽²⁾ = f(z⁽²⁾)
        alpha = a2.dtype.type(self.alpha)
        smoothmax_forward(self._grouped(a2), alpha, self._grouped(shares), self._grouped(a3))
        return work

    def _grouped(self, units: np.ndarray) -> np.ndarray:
        return units.reshape(-1, self.n_windows, units.shape[1])


def _with_ones(patches: np.ndarray) -> np.ndarray:
    """A last pixel that is always 1 makes the bias one more weight."""
    return np.column_stack([patches, np.ones(len(patches), patches.dtype)])
