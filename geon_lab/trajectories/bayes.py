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

    posterior: np.ndarray  # p(object, θ)
    row: int  # of the most probable object
    trajectory: int  # the most probable of that object's
    confidence: float
    angle: float
    uncertainty: float


def bayes_rule(log_evidence: np.ndarray, objects: np.ndarray) -> Estimate:
    """Conclude from log p(c, θ) + Σ_k log p(x_k | c, θ) (sections III.A to III.C of the paper).

    It has a row for each trajectory c, and `N_CELLS` angles θ, those of the first view. ``objects``
    numbers each trajectory's object, in rising order.
    """
    by_trajectory = posterior_from(log_evidence)  # p(c, θ) ∝ Π_k p(x_k | c, θ)
    posterior = by_object(np.add, by_trajectory, objects)
    by_class = posterior.sum(axis=1, dtype=float)
    best = int(by_class.argmax())
    confidence = by_class[best] / by_class.sum()  # C = Σ_θ p(c, θ)
    trajectory = int(np.argmax(by_trajectory.sum(axis=1) * (objects == best)))
    angle = _peak(log_evidence[trajectory])  # θ̂ = argmax_θ p(c, θ)
    # U = Σ_θ p(θ | c) |θ − θ̂|
    uncertainty = posterior[best] @ angle_error(CELL_ANGLES, angle) / by_class[best]
    return Estimate(posterior, best, trajectory, float(confidence), angle, float(uncertainty))


def posterior_from(log_evidence: np.ndarray) -> np.ndarray:
    """Return the probabilities, which sum to one."""
    return softmax(np.maximum(log_evidence - log_evidence.max(), NEGLIGIBLE))


def by_object(combine: np.ufunc, rows: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """Turn a row for each trajectory into a row for each object."""
    if objects[-1] + 1 == len(objects):
        return rows
    return combine.reduceat(rows, np.flatnonzero(np.diff(objects, prepend=-1)))


def _peak(log_evidence: np.ndarray) -> float:
    """Return the best angle, placed between the cells by a parabola through three of them."""
    cell = int(log_evidence.argmax())
    before, at, beyond = log_evidence.take([cell - 1, cell, cell + 1], mode="wrap").tolist()
    curvature = 2 * at - before - beyond
    shift = (beyond - before) / (2 * curvature) if 0 < curvature < np.inf else 0
    return (cell + shift) * 360 / N_CELLS
