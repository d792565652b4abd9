"""The paper's features: Karhunen-Loève coefficients of images scaled to unit energy."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from geon_lab.trajectories.framing import FRAME, cut_frames

IMAGES_AT_ONCE = 400  # an update takes time in the cube of this


def unit_energy(frames: np.ndarray) -> np.ndarray:
    """Turn the rows of `frame_objects` into grey rows whose squares sum to one."""
    red, green, blue = cut_frames(frames).reshape(len(frames), -1, 3).transpose(2, 0, 1)
    gray = red.astype(np.float32) + green + blue
    return gray / np.linalg.norm(gray, axis=1, keepdims=True)


class KLFeatures(TransformerMixin, BaseEstimator):
    """Project onto the leading eigenimages, which are updated batch by batch.

    The update is that of scikit-learn's ``IncrementalPCA``. It is written out here because the
    basis must be able to grow when the first objects had fewer views than ``n_components``.

    Parameters
    ----------
    n_components : int
        How many eigenimages to keep, at most.

    Attributes
    ----------
    mean_, components_ : ndarray
        The mean image and the eigenimages, flattened.
    singular_values_ : ndarray
        The size of the images' spread along each eigenimage.
    n_images_, scatter_ : int, float
        How many images were seen, and their summed squared distance from the mean.
    """

    def __init__(self, n_components: int = 80) -> None:
        self.n_components = n_components

    def fit(self, frames: np.ndarray, labels: object = None) -> Self:
        """Find the eigenimages."""
        if self.n_components < 1:
            raise ValueError(f"n_components must be at least 1, not {self.n_components}")
        self.n_images_, self.scatter_ = 0, 0.0
        self.mean_: np.ndarray = np.zeros(FRAME**2, np.float32)
        self.components_ = np.zeros((0, FRAME**2), np.float32)
        self.singular_values_ = np.zeros(0, np.float32)
        self.update(frames, np.zeros((0, 0), np.float32))
        return self

    def update(self, frames: np.ndarray, old_features: np.ndarray) -> np.ndarray:
        """Take in new images without the earlier ones, and return those in the new basis."""
        old_mean, old_components = self.mean_, self.components_
        for start in range(0, len(frames), IMAGES_AT_ONCE):
            self._absorb(unit_energy(frames[start : start + IMAGES_AT_ONCE]))
        # An old image is known only as mean + features @ components; project that.
        rotation = old_components @ self.components_.T
        return old_features @ rotation + (old_mean - self.mean_) @ self.components_.T

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Project onto the eigenimages: x_j = u_j · (I − Ī)."""
        check_is_fitted(self)
        batches = np.array_split(frames, 1 + len(frames) // IMAGES_AT_ONCE)
        return np.vstack(
            [(unit_energy(rows) - self.mean_) @ self.components_.T for rows in batches]
        )

    @property
    def explained_variance_ratio_(self) -> np.ndarray:
        """Each eigenimage's share of the variance of all the images seen."""
        return self.singular_values_**2 / self.scatter_

    def _absorb(self, images: np.ndarray) -> None:
        old, new = self.n_images_, len(images)
        shift = images.mean(axis=0) - self.mean_
        # The scatter of old and new together is the sum of theirs, plus that of the two means.
        added = np.vstack([images - images.mean(axis=0), (old * new / (old + new)) ** 0.5 * shift])
        rows = np.vstack([self.singular_values_[:, None] * self.components_, added])
        # There are far fewer rows than pixels, so decompose rows × rows.
        values, vectors = np.linalg.eigh((rows @ rows.T).astype(float))
        rank = np.count_nonzero(values > 1e-6 * values[-1] + 1e-9)
        leading = np.arange(len(values))[::-1][: np.clip(rank, 1, self.n_components)]
        self.singular_values_ = np.sqrt(np.maximum(values[leading], 1e-9)).astype(np.float32)
        self.components_ = (vectors[:, leading] / self.singular_values_).T.astype(np.float32) @ rows
        # An eigenvector's sign is arbitrary; fixing it makes every processor agree.
        peaks = self.components_[np.arange(len(leading)), np.abs(self.components_).argmax(axis=1)]
        self.components_[peaks < 0] *= -1
        self.mean_ = self.mean_ + new / (old + new) * shift
        self.n_images_ = old + new
        self.scatter_ += float(np.square(added).sum())
