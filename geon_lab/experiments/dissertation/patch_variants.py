"""Stages that the dissertation does not have, for notebook 10 to measure against those it has."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import ndimage
from sklearn.base import BaseEstimator, TransformerMixin, clone

from geon_lab.experiments.dissertation.super_features import best_windows
from geon_lab.geometry.range_image import RangeImage
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.patches import NO_RETURN, ScaledPatches, extract_patches
from geon_lab.primitives.smoothing import KernelSmoother

N_POOLS = 4  # a patch's quarters


class ExplicitOffsets(TransformerMixin, BaseEstimator):
    """Section 7.2's proposal: for each super-feature, its best fit's strength, row and column.

    Parameters
    ----------
    encoder : SmoothmaxAutoencoder

    Attributes
    ----------
    encoder_ : SmoothmaxAutoencoder
        A fitted copy.
    """

    def __init__(self, encoder: SmoothmaxAutoencoder) -> None:
        self.encoder = encoder

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Train the autoencoder on the patches `X`."""
        self.encoder_ = clone(self.encoder).fit(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Three numbers for each super-feature, all between 0 and 1."""
        fits, corners = best_windows(self.encoder_, X)
        places = corners.reshape(len(X), -1) / self.encoder_.feature_size
        return np.hstack([fits, places], dtype=np.float32)


class ConvolutionalAutoencoder(SmoothmaxAutoencoder):
    """The ordinary kind (section 4.2.3): small kernels slide over the patch, and are pooled.

    As in Masci's network, the decoder reads each pool's winner in its place, while the code that
    `transform` returns keeps only the winner's strength. It takes the parameters of
    `SmoothmaxAutoencoder`, so that all else can be equal. Here `n_super_features` counts kernels,
    and `feature_size`, their side, is smaller than a patch. The pools are the patch's quarters.
    """

    def initial_parameters(self) -> np.ndarray:
        """Small random weights and zero biases."""
        return super().initial_parameters() * self._is_free()

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The pooled code of each patch, (n, 4 × kernels)."""
        code = super().transform(X)
        return code.reshape(len(code), N_POOLS * self.n_super_features, -1).sum(axis=2)

    def _weight_index(self) -> np.ndarray:
        n, side, patch = self.n_super_features, self.feature_size, self.patch_size
        pool, odd = divmod(patch - side + 1, 2)
        if pool < 1 or odd:
            raise ValueError(f"a kernel of side {side} needs an even number of places in a patch")
        # Weight 0 is held at zero, and joins a unit to every pixel that its kernel does not cover.
        kernels = 1 + np.arange(n * side**2).reshape(n, side, side)
        framed = np.pad(kernels, [(0, 0), (patch - side,) * 2, (patch - side,) * 2])
        placed = sliding_window_view(framed, (patch, patch), axis=(1, 2))
        quarters = placed.reshape(n, 2, pool, 2, pool, patch**2).swapaxes(2, 3)
        return quarters.reshape(n * N_POOLS, pool**2, patch**2)

    def _bias_index(self, n_features: int, n_windows: int) -> np.ndarray:
        return super()._bias_index(self.n_super_features, N_POOLS * n_windows)

    def _terms_and_gradient(
        self, parameters: np.ndarray, patches: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        terms, gradient = super()._terms_and_gradient(parameters * self._is_free(), patches)
        return terms, gradient * self._is_free()

    def _is_free(self) -> np.ndarray:
        """False for weight 0 of the encoder and of the decoder."""
        n_weights = 1 + self.n_super_features * self.feature_size**2
        n_parameters = 2 * n_weights + self.n_super_features + self.patch_size**2
        return ~np.isin(np.arange(n_parameters), [0, n_weights])


class RelativePatches(ScaledPatches):
    """Patches of depth behind their own nearest pixel, with coarser views of their surroundings.

    Parameters
    ----------
    context : tuple of float
        For each further view, the pixels between its samples on a surface 1 m away.
    turned : bool
        Turn those views to face the nearer side, and sort the patch's own pixels by depth, so
        that an object gives the same numbers however it is rotated in the image.
    patch_size, stride, density, half_depth, empty_stride
        As in `ScaledPatches`.
    """

    half_depth: float

    def __init__(
        self,
        patch_size: int = 10,
        stride: int = 4,
        density: float = 0.5,
        half_depth: float = 0.04,
        empty_stride: int = 25,
        context: tuple[float, ...] = (),
        turned: bool = False,
    ) -> None:
        super().__init__(patch_size, stride, density, half_depth, empty_stride)
        self.context = context
        self.turned = turned

    def extract(self, image: RangeImage, centers: np.ndarray) -> np.ndarray:
        depth = np.nan_to_num(image.depth, nan=NO_RETURN)
        patches = extract_patches(depth, centers, self.patch_size)
        nearest = patches.min(axis=1, keepdims=True)

        def compressed(z: np.ndarray) -> np.ndarray:
            return (z - nearest) / (np.abs(z - nearest) + self.half_depth)

        views = [compressed(np.sort(patches) if self.turned else patches)]
        if not self.context:
            # Relief alone cannot tell the wall from a flat face, so say how far back it lies.
            level = super().extract(image, centers).min(axis=1, keepdims=True)
            return np.hstack([*views, level])

        # Positions are complex, row + column × i, so that a product turns and scales a grid.
        steps = np.arange(self.patch_size) - (self.patch_size - 1) / 2
        grid = (steps[:, np.newaxis] + 1j * steps).ravel().astype(np.complex64)
        middles = (centers @ [[1], [1j]]).astype(np.complex64)
        denoised = ndimage.median_filter(depth, 3)

        def view(offsets: np.ndarray) -> np.ndarray:
            where = middles + offsets / nearest
            rows = where.real.clip(0, depth.shape[0] - 1).astype(int)
            return compressed(denoised[rows, where.imag.clip(0, depth.shape[1] - 1).astype(int)])

        if self.turned:
            nearer_side = -view(grid * max(self.context)) @ grid
            heading = np.exp(1j * np.angle(nearer_side))[:, np.newaxis]
            grid = (grid + self.patch_size / 5) * heading  # see more ahead than behind
        return np.hstack(views + [view(grid * spacing) for spacing in self.context])


class ShapeSmoother(KernelSmoother):
    """Ask the neighbours which shape a patch is, but not whether it is background (column 0).

    Parameters
    ----------
    tau, sigma : float
        As in `KernelSmoother`.
    """

    def smooth(self, centers: np.ndarray, scores: np.ndarray) -> np.ndarray:
        background, shapes = scores[:, :1], super().smooth(centers, scores[:, 1:])
        best = np.maximum(shapes.max(axis=1, keepdims=True), np.finfo(float).tiny)
        return np.hstack([background, (1 - background) * shapes / best])
