"""The paper's inference: Bayes' rule over class and angle, for any number of views."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from geon_lab.trajectories.angles import angle_error

N_CELLS = 720  # the posterior is held every half degree
CELL_ANGLES = np.arange(N_CELLS) * 360 / N_CELLS
BLIND_GUESS = 90.0  # degrees: the expected error of an angle drawn at random
NEGLIGIBLE = -60  # below e⁻⁶⁰ single precision slows to a crawl, and nothing is gained


class Estimate(NamedTuple):
    """What `bayes_rule` concludes."""

    log_evidence: np.ndarray  # the prior for the next view
    posterior: np.ndarray
    row: int  # of the most probable class
    confidence: float
    angle: float
    uncertainty: float


def bayes_rule(log_prior: np.ndarray, log_likelihood: np.ndarray) -> Estimate:
    """Add one view to what is known (sections III.A to III.C of the paper).

    Parameters
    ----------
    log_prior, log_likelihood : ndarray, shape (n_classes, N_CELLS)
        The evidence so far, and log p(x | c, θ) of the new view. θ is the angle in the first view.

    Returns
    -------
    Estimate
        The posterior, and the class, confidence, angle and uncertainty that follow from it.
    """
    log_evidence = log_prior + log_likelihood  # p(c, θ) ∝ Π_k p(x_k | c, θ)
    posterior = softmax(np.maximum(log_evidence - log_evidence.max(), NEGLIGIBLE))
    by_class = posterior.sum(axis=1, dtype=float)
    best = int(by_class.argmax())
    confidence = by_class[best] / by_class.sum()  # C = Σ_θ p(c, θ)
    angle = _peak(log_evidence[best])  # θ̂ = argmax_θ p(c, θ)
    # U = Σ_θ p(θ | c) |θ − θ̂|
    uncertainty = posterior[best] @ angle_error(CELL_ANGLES, angle) / by_class[best]
    return Estimate(log_evidence, posterior, best, float(confidence), angle, float(uncertainty))


def _peak(log_evidence: np.ndarray) -> float:
    """Return the best angle, placed between the cells by a parabola through three of them."""
    cell = int(log_evidence.argmax())
    before, at, beyond = log_evidence.take([cell - 1, cell, cell + 1], mode="wrap").tolist()
    curvature = 2 * at - before - beyond
    shift = (beyond - before) / (2 * curvature) if 0 < curvature < np.inf else 0
    return (cell + shift) * 360 / N_CELLS
