"""Shrink features along the directions in which something that does not matter moves them.

If examples of such moves have the variance v along a direction b, a feature vector x becomes

    x − (1 − 1 / √(1 + v / v₀)) (b · (x − m)) b

where m is their mean. That is whitening, with a floor v₀ that leaves quiet directions alone.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

FLOOR = 6e-4  # of the total variance; much lower blurs look-alikes, much higher lets light through
MOST_DIRECTIONS = 320  # the others vary too little to matter


class Shrinking(BaseEstimator):
    """The map above, learned from examples of moves.

    Parameters
    ----------
    floor : float
        v₀, as a share of the moves' total variance.

    Attributes
    ----------
    mean_ : ndarray, shape (n_features,)
        m, from the first features given.
    directions_, lengths_ : ndarray
        The unit vectors b, as rows, and the root of the moves' summed squares along each.
    total_ : float
        The moves' summed squared lengths.
    """

    def __init__(self, floor: float = FLOOR) -> None:
        self.floor = floor

    def partial_fit(self, features: np.ndarray, moves: np.ndarray) -> Self:
        """Learn from more moves, each a row; earlier ones are remembered by their directions."""
        if not self.floor > 0:
            raise ValueError(f"floor must be positive, not {self.floor!r}")
        total = float(np.square(moves).sum())
        if hasattr(self, "mean_"):
            moves = np.vstack([self.lengths_[:, None] * self.directions_, moves])
        else:
            self.mean_, self.total_ = features.mean(axis=0), 1e-12
        with threadpool_limits(1):  # on a busy machine, its many small steps wait for each other
            _, lengths, directions = randomized_svd(
                moves, MOST_DIRECTIONS, n_iter=2, random_state=0
            )
        self.directions_: np.ndarray = directions
        self.lengths_: np.ndarray = lengths
        self.total_ += total
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Shrink each row."""
        return self._stretched(features, power=-0.5)

    def inverse_transform(self, features: np.ndarray) -> np.ndarray:
        """Undo `transform`."""
        return self._stretched(features, power=0.5)

    def _stretched(self, features: np.ndarray, power: float) -> np.ndarray:
        gains = (1 + self.lengths_**2 / (self.floor * self.total_)) ** power
        along = (features - self.mean_) @ self.directions_.T
        return features + (along * (gains - 1)) @ self.directions_
