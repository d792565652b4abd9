"""What `ViewRecognizer` asks of each stage. Any stage works with any other.

A stage is also a scikit-learn estimator, so that it can be cloned and its parameters set.
"""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.calibration import Trials
from geon_lab.trajectories.fst import FSTClassifier


class Cutout(Protocol):
    """Finds the object in a picture: uint8 RGB, under 1,024 pixels a side.

    A picture with transparency has it as a fourth channel, and is black where it is transparent.
    """

    def partial_fit(self, pictures: Sequence[np.ndarray], labels: np.ndarray) -> Self:
        """Learn from more views, keeping what earlier ones taught.

        Parameters
        ----------
        pictures : sequence of ndarray
        labels : ndarray
            Each picture's object.

        Returns
        -------
        self
        """

    def mask(self, picture: np.ndarray) -> np.ndarray:
        """Mark the object's pixels, or raise a ValueError if there is no object.

        Parameters
        ----------
        picture : ndarray, shape (height, width, 3 or 4)

        Returns
        -------
        ndarray of bool, shape (height, width)
        """


class Features(Protocol):
    """Turns the rows of `frame_objects` into feature vectors: any scikit-learn transformer.

    If it, or any step inside it, has ``wants_uncut = True``, then each row holds a second frame
    that keeps the background.
    """

    def fit_transform(self, frames: np.ndarray, labels: Any) -> np.ndarray:
        """Learn from the training frames, and return their features.

        Parameters
        ----------
        frames : ndarray
            The rows of `frame_objects`.
        labels : ndarray
            Each frame's object.

        Returns
        -------
        ndarray, shape (n_frames, n_features)
        """

    def transform(self, frames: np.ndarray) -> np.ndarray:
        """Return a row of features for each frame.

        Parameters
        ----------
        frames : ndarray
            The rows of `frame_objects`.

        Returns
        -------
        ndarray, shape (n_frames, n_features)
        """


@runtime_checkable
class UpdatableFeatures(Protocol):
    """Features that go on learning in `ViewRecognizer.partial_fit`; others stay as first fitted."""

    def update(self, frames: np.ndarray, old_features: np.ndarray) -> np.ndarray:
        """Learn from more frames.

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


class Likelihood(Protocol):
    """Says how probable a view is at a given distance from a point of a trajectory."""

    sigma_: float  # the white noise that is about as sharp; the planner is given it

    def fit(self, trials: Trials, typical: float, n_features: int) -> Self:
        """Fit the noise.

        Parameters
        ----------
        trials : Trials
            Views of known class and angle that are not vertices.
        typical : float
            A usual squared distance from the true trajectory.
        n_features : int

        Returns
        -------
        self
        """

    def log_density(self, squared: np.ndarray) -> np.ndarray:
        """Turn distances into log-likelihoods.

        Parameters
        ----------
        squared : ndarray, shape (n_classes, n_angles)
            ‖x − f_c(θ)‖²; infinite where an open trajectory leaves an angle out.

        Returns
        -------
        ndarray
            log p(x given c, θ), up to a constant.
        """


class Planner(Protocol):
    """Chooses the next view."""

    def fit(self, fst: FSTClassifier, sigma: float) -> Self:
        """Prepare for these trajectories and this noise.

        Parameters
        ----------
        fst : FSTClassifier
        sigma : float
            The standard deviation of the noise on each feature.

        Returns
        -------
        self
        """

    def next_turn(self, fst: FSTClassifier, belief: Belief) -> float | None:
        """Choose a turn that may settle the doubt.

        Parameters
        ----------
        fst : FSTClassifier
        belief : Belief
            One with a doubt.

        Returns
        -------
        float or None
            Degrees to turn by, or None if no view can help.
        """


class Check(Protocol):
    """A safeguard round the Bayes rule. A subclass overrides only the steps that it needs."""

    def fit(self, fst: FSTClassifier) -> None:
        """Study the trajectories; called whenever they change.

        Parameters
        ----------
        fst : FSTClassifier
        """

    def calibrate(self, trials: Trials, typical: float, spread: float) -> None:
        """Study the noise; `fit` has been called.

        Parameters
        ----------
        trials : Trials
            Views of known class and angle that are not vertices.
        typical : float
            A usual squared distance from the true trajectory.
        spread : float
            The squared distance by which a usual object's views vary.
        """

    def adjust(self, squared: np.ndarray) -> np.ndarray:
        """Change a view's distances before the Bayes rule sees them.

        Parameters
        ----------
        squared : ndarray, shape (n_classes, n_angles)
            ‖x − f_c(θ)‖²; infinite where an open trajectory leaves an angle out.

        Returns
        -------
        ndarray
            The same shape, for the likelihood to use.
        """
        return squared

    def review(self, belief: Belief) -> Belief:
        """Add any doubt that the Bayes rule has missed.

        Parameters
        ----------
        belief : Belief
            From the Bayes rule and the earlier checks.

        Returns
        -------
        Belief
        """
        return belief

    def gives_up(self, belief: Belief) -> bool:
        """Say whether no further view can help.

        Parameters
        ----------
        belief : Belief
            After every review.

        Returns
        -------
        bool
        """
        return False
