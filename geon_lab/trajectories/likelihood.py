"""How probable a view is, given its squared distance from a point of a trajectory.

Both models have one number, which is fitted to `Trials`.
"""

from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp
from sklearn.base import BaseEstimator

from geon_lab.trajectories.calibration import Trials


class GaussianNoise(BaseEstimator):
    """The paper's model: white noise of one standard deviation on every feature.

    Parameters
    ----------
    sigma : float, "residual", "posterior" or "auto"
        "residual" is the textbook estimate: a usual distance from the trajectory, shared equally
        among the features. It is overconfident, because real errors are correlated. "posterior"
        takes the σ that makes the trials' true classes and angles most probable. "auto" does that
        after `ViewRecognizer.calibrate` only: across the wide gaps of left-out views, a few gross
        errors would inflate σ until nothing was ever sure.

    Attributes
    ----------
    sigma_ : float
        The standard deviation in use.
    """

    def __init__(self, sigma: float | str = "auto") -> None:
        self.sigma = sigma

    def fit(self, trials: Trials, typical: float, n_features: int) -> Self:
        """Choose σ."""
        squared, cells, real = trials

        def surprise(log_sigma: float) -> float:
            log_posterior = log_softmax(-squared / (2 * np.exp(2 * log_sigma)), axis=(1, 2))
            return -float(log_posterior[np.arange(len(cells)), 0, cells].mean())

        if len(cells) and (self.sigma == "posterior" or (self.sigma == "auto" and real)):
            bounds = np.log(typical) / 2 + np.array([-4, 1])
            best = minimize_scalar(surprise, bounds=bounds, options={"xatol": 0.01})
            self.sigma_ = float(np.exp(best.x))
        elif self.sigma in ("residual", "posterior", "auto"):
            self.sigma_ = float(np.sqrt(typical / n_features))
        elif not isinstance(self.sigma, str) and 0 < self.sigma < np.inf:
            self.sigma_ = float(self.sigma)
        else:
            raise ValueError(
                f"sigma must be positive, 'residual', 'posterior' or 'auto', not {self.sigma!r}"
            )
        return self

    def log_density(self, squared: np.ndarray) -> np.ndarray:
        """Return log p(x | c, θ), up to a constant, from ‖x − f_c(θ)‖²."""
        return -squared / (2 * self.sigma_**2)  # log exp(−d² / 2σ²)


class HeavyTailedNoise(BaseEstimator):
    """p ∝ distance^(−k): only ratios of distances count, so a view far from everything is doubted.

    It is Gaussian noise in k dimensions whose size is unknown and differs from view to view.
    k is the value from ``smallest`` to ``largest`` that makes the trials' true classes most
    probable. A few easy objects would push it up without end, hence the cap.

    Parameters
    ----------
    smallest, largest : float
        The bounds of k.
    floor : float
        Added to every squared distance, as a share of a usual one. A view can fit very well by
        chance, as a cup does at every angle that hides its handle, and is no surer for that.

    Attributes
    ----------
    exponent_ : float
        k.
    floor_ : float
        What is added to every squared distance.
    sigma_ : float
        The Gaussian that is as sharp at a usual distance.
    """

    def __init__(self, smallest: float = 15, largest: float = 40, floor: float = 0.1) -> None:
        self.smallest = smallest
        self.largest = largest
        self.floor = floor

    def fit(self, trials: Trials, typical: float, n_features: int) -> Self:
        """Choose k."""
        if not 0 < self.smallest <= self.largest or not self.floor > 0:
            raise ValueError("the settings must satisfy 0 < smallest <= largest, and floor > 0")
        self.floor_ = self.floor * typical
        logs = np.log(trials.squared + self.floor_)

        def surprise(k: float) -> float:
            by_class = log_softmax(logsumexp(-k / 2 * logs, axis=2), axis=1)
            return -float(by_class[:, 0].sum())

        # Of equal values min takes the first, so with one class or no trials the cap stands.
        self.exponent_ = float(min(np.linspace(self.largest, self.smallest, 6), key=surprise))
        self.sigma_ = float(np.sqrt(typical / self.exponent_))
        return self

    def log_density(self, squared: np.ndarray) -> np.ndarray:
        """Return log p(x | c, θ), up to a constant, from ‖x − f_c(θ)‖²."""
        return -self.exponent_ / 2 * np.log(squared + self.floor_)  # log d^(−k)
