"""Stages that the dissertation does not have, for notebook 10 to measure against those it has."""

from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator, TransformerMixin, clone

from geon_lab.geometry.range_image import RangeImage
from geon_lab.networks.smoothmax_autoencoder import SmoothmaxAutoencoder
from geon_lab.primitives.patches import NO_RETURN, ScaledPatches, extract_patches
from geon_lab.primitives.smoothing import KernelSmoother


class ExplicitOffsets(TransformerMixin, BaseEstimator):
    """Section 7.2's proposal: for each super-feature, its best fit's strength, row and column."""

    def __init__(self, encoder: SmoothmaxAutoencoder) -> None:
        self.encoder = encoder

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        self.encoder_ = clone(self.encoder).fit(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        side = self.encoder_.feature_size - self.encoder_.patch_size + 1
        fits = self.encoder_.hidden_activations(X).reshape(len(X), -1, side**2)
        rows, columns = np.divmod(fits.argmax(axis=2), side)
        return np.hstack([fits.max(axis=2), rows / side, columns / side], dtype=np.float32)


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
    """Ask the neighbours which shape a patch is, but not whether it is background (column 0)."""

    def smooth(self, centers: np.ndarray, scores: np.ndarray) -> np.ndarray:
        background, shapes = scores[:, :1], super().smooth(centers, scores[:, 1:])
        best = np.maximum(shapes.max(axis=1, keepdims=True), np.finfo(float).tiny)
        return np.hstack([background, (1 - background) * shapes / best])
