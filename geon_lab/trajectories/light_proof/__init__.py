"""The default features: histograms, shrunk along the directions in which other light moves them.

Changed copies of the learned views show those directions; `shrinking` has the formula.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from geon_lab.trajectories.framing import cut_frames
from geon_lab.trajectories.light_proof.relighting import CHANGES, changed_frame
from geon_lab.trajectories.light_proof.shrinking import FLOOR, Shrinking
from geon_lab.trajectories.light_proof.surface import COLOR_BINS, N_BINS, surface_histograms

COPIES_AN_OBJECT = 72  # each change three times in each direction
FEWEST_COPIES, MOST_COPIES = 288, 3600  # in one call; the second bounds the time


class LightProofFeatures(TransformerMixin, BaseEstimator):
    """The `surface_histograms`, made so that other light, roll and blur hardly move them.

    Parameters
    ----------
    direction, contrast, texture, color, brightness : float
        The weight of each kind of histogram in the squared distance between views.
    floor : float
        As for `Shrinking`. A smaller one forgives more change, and leaves less by which to tell
        look-alikes apart.
    random_state : int or None
        The seed of the copies.

    Attributes
    ----------
    shrinking_ : Shrinking
        What the copies have taught.
    """

    def __init__(
        self,
        direction: float = 1.0,
        contrast: float = 1.0,
        texture: float = 1.0,
        color: float = 3.0,
        brightness: float = 0.5,
        floor: float = FLOOR,
        random_state: int | None = 0,
    ) -> None:
        self.direction = direction
        self.contrast = contrast
        self.texture = texture
        self.color = color
        self.brightness = brightness
        self.floor = floor
        self.random_state = random_state

    def fit(self, frames: np.ndarray, labels: object = None) -> Self:
        """Learn the directions from changed copies of these views."""
        self.shrinking_ = Shrinking(self.floor).partial_fit(*self._copies(frames, labels))
        return self

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Count the histograms, and shrink them."""
        check_is_fitted(self)
        return self.shrinking_.transform(self._histograms(cut_frames(frames)))

    def update(self, frames: np.ndarray, old_features: np.ndarray) -> np.ndarray:
        """Add the directions in which further views move."""
        histograms = self.shrinking_.inverse_transform(old_features)
        return self.shrinking_.partial_fit(*self._copies(frames, None)).transform(histograms)

    def color_share(self, misses: np.ndarray) -> float | None:
        """Return the share of these differences' squares that lies in colour, if they are ours."""
        squares = np.square(misses).sum(axis=0)
        if len(squares) != N_BINS:
            return None
        return float(squares[COLOR_BINS].sum() / (squares.sum() + 1e-12))

    def _histograms(self, views: np.ndarray) -> np.ndarray:
        weights = self.direction, self.contrast, self.texture, self.color, self.brightness
        counted = (surface_histograms(view, *weights).values() for view in views)
        return np.array([np.concatenate(list(parts)) for parts in counted], np.float32)

    def _copies(self, frames: np.ndarray, labels: object) -> tuple[np.ndarray, np.ndarray]:
        """Return the histograms of some of the views, and how far a change moves each."""
        rng, views = np.random.default_rng(self.random_state), cut_frames(frames)
        owners = np.zeros(len(views)) if labels is None else np.asarray(labels)
        objects = [np.flatnonzero(owners == label) for label in np.unique(owners)]
        # Without labels, every eight views count as an object.
        n_objects = len(views) // 8 if labels is None else len(objects)
        fewest = min(FEWEST_COPIES, 2 * len(CHANGES) * len(views))  # a lone view teaches little
        count = np.clip(COPIES_AN_OBJECT * n_objects, fewest, MOST_COPIES)
        each = max(count // len(objects), 1)
        chosen = np.concatenate([np.resize(rng.permutation(own), each) for own in objects])
        copies = np.array([changed_frame(views[v], k, rng) for k, v in enumerate(chosen)])
        distinct, places = np.unique(chosen, return_inverse=True)
        originals = self._histograms(views[distinct])
        return originals, self._histograms(copies) - originals[places]
