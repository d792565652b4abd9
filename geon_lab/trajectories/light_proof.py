"""The default features: histograms, shrunk along the directions in which other light moves them.

Changed copies of the learned views show those directions. If the copies' differences from their
originals have the variance v along a direction b, a feature vector x becomes

    x − (1 − 1 / √(1 + v / v₀)) (b · (x − m)) b

where m is the views' mean. That is whitening, with a floor v₀ that leaves quiet directions alone.
"""

from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from geon_lab.trajectories.framing import cut_frames
from geon_lab.trajectories.histograms import HistogramFeatures
from geon_lab.trajectories.relighting import changed_frame
from geon_lab.trajectories.surface import surface_histograms

COPIES_AN_OBJECT = 54  # each change three times in each direction
FEWEST_COPIES, MOST_COPIES = 216, 3600  # in one call; the second bounds the time
MOST_DIRECTIONS = 320  # the others vary too little to matter


class LightProofFeatures(HistogramFeatures):
    """The `surface_histograms`, made so that other light, roll and blur hardly move them.

    Parameters
    ----------
    direction, contrast, texture, color, brightness : float
        The weight of each kind of histogram in the squared distance between views.
    floor : float
        v₀, as a share of the copies' total variance. A smaller one forgives more change, and
        leaves less by which to tell look-alikes apart.
    random_state : int or None
        The seed of the copies.

    Attributes
    ----------
    mean_ : ndarray, shape (n_features,)
        m, from the first views learned.
    directions_, variances_ : ndarray
        The unit vectors b, as rows, and the variance v along each.
    total_variance_ : float
        The copies' mean squared distance from their originals.
    n_copies_ : int
        How many have been made.
    """

    def __init__(
        self,
        direction: float = 1.0,
        contrast: float = 1.0,
        texture: float = 1.0,
        color: float = 3.0,
        brightness: float = 0.5,
        floor: float = 6e-4,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(direction, contrast, texture, color, brightness)
        self.floor = floor
        self.random_state = random_state

    def fit(self, frames: np.ndarray, labels: object = None) -> Self:
        """Learn the directions from changed copies of these views.

        Parameters
        ----------
        frames : ndarray
            The rows of `frame_objects`.
        labels : ndarray, optional
            Each frame's object, so that every object gets its share of the copies.

        Returns
        -------
        self
        """
        if not self.floor > 0:
            raise ValueError(f"floor must be positive, not {self.floor!r}")
        originals, moves = self._copies(frames, labels)
        self.mean_ = originals.mean(axis=0)
        self._decompose(moves, np.square(moves).sum(), len(moves))
        return self

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Count the histograms, and shrink them.

        Parameters
        ----------
        frames : ndarray
            The rows of `frame_objects`.

        Returns
        -------
        ndarray, shape (n_frames, 1701)
        """
        check_is_fitted(self)
        return self._stretched(super().transform(frames), power=-0.5)

    def update(self, frames: np.ndarray, old_features: np.ndarray) -> np.ndarray:
        """Add the directions in which further views move.

        Parameters
        ----------
        frames : ndarray
            The rows of `frame_objects`.
        old_features : ndarray
            The features of earlier images.

        Returns
        -------
        ndarray
            What those have become.
        """
        histograms = self._stretched(old_features, power=0.5)  # undoes the shrinking
        _, moves = self._copies(frames, None)
        remembered = np.sqrt(self.n_copies_ * self.variances_)[:, None] * self.directions_
        total = self.n_copies_ * self.total_variance_ + np.square(moves).sum()
        self._decompose(np.vstack([remembered, moves]), total, self.n_copies_ + len(moves))
        return self._stretched(histograms, power=-0.5)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "directions_")

    def _describe(self, frame: np.ndarray) -> np.ndarray:
        weights = self.direction, self.contrast, self.texture, self.color, self.brightness
        return np.concatenate(list(surface_histograms(frame, *weights).values()))

    def _copies(self, frames: np.ndarray, labels: object) -> tuple[np.ndarray, np.ndarray]:
        """Return the histograms of some of the views, and how far a change moves each."""
        rng, views = np.random.default_rng(self.random_state), cut_frames(frames)
        owners = np.zeros(len(views)) if labels is None else np.asarray(labels)
        objects = [np.flatnonzero(owners == label) for label in np.unique(owners)]
        # Without labels, every eight views count as an object.
        n_objects = len(views) // 8 if labels is None else len(objects)
        count = np.clip(COPIES_AN_OBJECT * n_objects, FEWEST_COPIES, MOST_COPIES)
        each = max(count // len(objects), 1)
        chosen = np.concatenate([np.resize(rng.permutation(own), each) for own in objects])
        copies = np.array([changed_frame(views[v], k, rng) for k, v in enumerate(chosen)])
        distinct, places = np.unique(chosen, return_inverse=True)
        originals = super().transform(views[distinct])
        return originals, super().transform(copies) - originals[places]

    def _decompose(self, moves: np.ndarray, total: float, n_copies: int) -> None:
        _, lengths, directions = randomized_svd(moves, MOST_DIRECTIONS, n_iter=2, random_state=0)
        self.directions_, self.variances_ = directions, lengths**2 / n_copies
        self.total_variance_, self.n_copies_ = float(total / n_copies), n_copies

    def _stretched(self, features: np.ndarray, power: float) -> np.ndarray:
        gains = (1 + self.variances_ / (self.floor * self.total_variance_)) ** power
        along = (features - self.mean_) @ self.directions_.T
        return features + (along * (gains - 1)) @ self.directions_
