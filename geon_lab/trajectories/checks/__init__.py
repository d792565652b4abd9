"""Our safeguards round the paper's Bayes rule, which takes every view for a learned one.

Each is a `Check`. `ViewRecognizer.as_published` has none of them.
"""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.bayes import BLIND_GUESS, posterior_from
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.calibration import Trials, far_distances, mean_square
from geon_lab.trajectories.checks.strangers import Strangers
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.stages import Check

SENSOR_NOISE = 0.008  # of the features' squared length: views that vary less may differ by noise
UNUSUAL = 1.5  # times a usual calibration view's distance from its trajectory


class Featureless(BaseEstimator, Check):
    """Give no angle to an object whose views differ by noise alone, as a plain cylinder's do.

    Its views hardly vary, and neighbours are no more alike than any other two. Taking that noise
    for markings would give a confident and meaningless angle.

    Attributes
    ----------
    featureless_ : ndarray of bool, shape (n_trajectories,)
        Which objects are like that.
    """

    def fit(self, fst: Trajectories) -> None:
        """Find the featureless objects."""
        faint = SENSOR_NOISE * mean_square(fst)
        self.featureless_ = np.zeros(len(fst.classes_), bool)
        for k, label in enumerate(fst.classes_):
            views = fst.vertices_[fst.vertices_of(label)]
            if len(views) >= 4 and (variance := views.var(axis=0, ddof=1).sum()) <= faint:
                neighbors = fst.squared_lengths_[fst.owners_[fst.tails_] == k].mean()
                any_two = 2 * variance  # the mean squared distance between views
                self.featureless_[k] = neighbors >= 0.8 * any_two

    def adjust(self, squared: np.ndarray) -> np.ndarray:
        """Make all of their angles fit equally well."""
        squared[self.featureless_] = squared[self.featureless_].min(axis=1, keepdims=True)
        return squared

    def gives_up(self, belief: Belief) -> bool:
        """Stop once only such an object's angle is in doubt."""
        return belief.known and belief.doubt == "angle" and self.featureless_[belief.trajectory]


class SecondLook(BaseEstimator, Check):
    """After `ViewRecognizer.calibrate`, look again if the first view fits unusually badly.

    A spoiled outline shifts the angle without raising the uncertainty, but it does raise the
    distance from the trajectory. The default features gain nothing by it, so they go without.

    Attributes
    ----------
    limit_ : float
        The squared distance above which a first view is not trusted.
    """

    def calibrate(self, trials: Trials, typical: float, spread: float) -> None:
        """Set the limit; left-out training views say nothing about a camera's faults."""
        self.limit_ = UNUSUAL**2 * typical if trials.real else np.inf

    def review(self, belief: Belief) -> Belief:
        """Doubt the angle of a first view beyond the limit."""
        if belief.looks == 1 and belief.nearest[belief.trajectory] > self.limit_:
            return replace(belief, doubt=belief.doubt or "angle")
        return belief


class UnlearnedAngle(BaseEstimator, Check):
    """Make the angle a blind guess when the views fit none of the object's learned angles.

    The Bayes rule only compares those angles, so the least bad of them can win outright.

    Attributes
    ----------
    limits_ : ndarray, shape (n_trajectories,)
        The squared distance beyond which a view is off an object's trajectory.
    closed_ : ndarray of bool, shape (n_trajectories,)
        Which trajectories go all the way round.
    light_, noise_ : float
        The squared distances that are allowed for other light (on a closed trajectory), and for a
        calibrated camera's faults.
    """

    def fit(self, fst: Trajectories) -> None:
        """Set the limits by the segments: a view between two vertices lies nearer than either."""
        lengths = [
            fst.squared_lengths_[fst.owners_[fst.tails_] == k] for k in range(len(fst.classes_))
        ]
        self.closed_ = np.bincount(fst.owners_[fst.tails_], fst.spans_) > 359.9
        # Beyond the ends of an open trajectory lie views of the object itself, so be stricter.
        strict = np.array([np.median(own) / 2 for own in lengths])
        limits = np.where(self.closed_, [own.max() for own in lengths], strict)
        # No photograph is as near to a render as the next render is.
        floors = np.where(fst.rendered_, far_distances(fst), 2 * SENSOR_NOISE * mean_square(fst))
        self.limits_ = np.maximum(limits, floors)

    def calibrate(self, trials: Trials, typical: float, spread: float) -> None:
        """Leave room for other light, and for a calibrated camera's faults."""
        self.light_ = 1.5 * spread  # farther than a usual object's views lie from their mean
        self.noise_ = (2 * UNUSUAL) ** 2 * typical if trials.real else 0.0

    def review(self, belief: Belief) -> Belief:
        """Doubt the angle of views beyond the limit."""
        row = belief.trajectory
        limit = max(self.limits_[row], self.noise_, self.light_ if self.closed_[row] else 0)
        if belief.nearest[row] <= limit:
            return belief
        uncertainty = max(belief.uncertainty, BLIND_GUESS)
        return replace(belief, uncertainty=uncertainty, doubt=belief.doubt or "angle")


class SharedBias(BaseEstimator, Check):
    """Widen the uncertainty after several views, for their errors are partly the same.

    The Bayes rule takes each view as fresh evidence, though a changed lamp or a shadow in the
    cut-out misleads all of them alike. Here n views count as n / (1 + ρ (n − 1)).

    Parameters
    ----------
    correlation : float
        ρ, the share of a view's error that the other views have too.
    """

    def __init__(self, correlation: float = 0.15) -> None:
        self.correlation = correlation

    def review(self, belief: Belief) -> Belief:
        """Work the uncertainty out again, with each view at its lesser worth."""
        if belief.looks == 1:
            return belief
        worth = 1 / (1 + self.correlation * (belief.looks - 1))
        evidence = worth * belief.log_evidence[belief.trajectory]
        uncertainty = float(posterior_from(evidence) @ angle_error(belief.angles, belief.angle))
        return replace(belief, uncertainty=max(uncertainty, belief.uncertainty))


def default_checks() -> tuple[Check, ...]:
    """Make the default checks; where several doubt a belief, the first names the doubt."""
    return Featureless(), Strangers(), UnlearnedAngle(), SharedBias()
