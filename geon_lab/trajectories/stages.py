"""What `ViewRecognizer` asks of each stage. Any stage works with any other.

A stage is also a scikit-learn estimator, so that it can be cloned and its parameters set. In all of
them ``frames`` are the rows of `frame_objects`, and ``squared`` is ‖x − f_c(θ)‖², by trajectory and
angle, which is infinite where an open trajectory leaves an angle out.
"""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.calibration import Trials
from geon_lab.trajectories.positions import Trajectories


class Cutout(Protocol):
    """Finds the object in a picture: uint8 RGB, under 1,024 pixels a side.

    A picture with transparency has it as a fourth channel, and is black where it is transparent.
    """

    def partial_fit(self, pictures: Sequence[np.ndarray], labels: np.ndarray) -> Self:
        """Learn from more views, keeping what earlier ones taught; a label stands for one turn."""

    def mask(self, picture: np.ndarray) -> np.ndarray:
        """Mark the object's pixels, or raise a ValueError if there is no object."""


class Features(Protocol):
    """Turns frames into feature vectors: any scikit-learn transformer.

    If it, or any step inside it, has ``wants_uncut = True``, then each row holds a second frame
    that keeps the background. If it has a `LightProofFeatures.color_share`, then `Strangers`
    forgives more in views whose colours fit.
    """

    def fit_transform(self, frames: np.ndarray, labels: Any) -> np.ndarray:
        """Learn from the training frames and their objects, and return their features."""

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Return a row of features for each frame."""


@runtime_checkable
class UpdatableFeatures(Protocol):
    """Features that go on learning in `ViewRecognizer.partial_fit`; others stay as first fitted."""

    def update(self, frames: np.ndarray, old_features: np.ndarray) -> np.ndarray:
        """Learn from more frames, and return what the features of earlier ones have become."""


class Likelihood(Protocol):
    """Says how probable a view is at a given distance from a point of a trajectory."""

    sigma_: float  # the white noise that is about as sharp; the planner is given it

    def fit(self, trials: Trials, typical: float, n_features: int) -> Self:
        """Fit the noise; ``typical`` is a usual squared distance from the true trajectory."""

    def log_density(self, squared: np.ndarray) -> np.ndarray:
        """Return log p(x | c, θ), up to a constant."""


class Planner(Protocol):
    """Chooses the next view."""

    def fit(self, fst: Trajectories, sigma: float) -> Self:
        """Prepare for these trajectories, and for noise of this deviation on each feature."""

    def next_turn(self, fst: Trajectories, belief: Belief) -> float | None:
        """Return the degrees to turn by to settle the doubt, or None if no view can help."""


class Check(Protocol):
    """A safeguard round the Bayes rule. A subclass overrides only the steps that it needs."""

    def fit(self, fst: Trajectories) -> None:
        """Study the trajectories; called whenever they change."""

    def calibrate(self, trials: Trials, typical: float, spread: float) -> None:
        """Study the noise, after `fit`; ``spread`` is how much a usual object's views vary."""

    def adjust(self, squared: np.ndarray) -> np.ndarray:
        """Change a view's distances before the Bayes rule sees them."""
        return squared

    def review(self, belief: Belief) -> Belief:
        """Add any doubt that the Bayes rule and the earlier checks have missed."""
        return belief

    def gives_up(self, belief: Belief) -> bool:
        """Say, after every review, whether no further view can help."""
        return False
