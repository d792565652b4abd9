"""The fitter's three decisions, each made by a small network that was trained in simulation."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.storage import load_estimator, save_estimator

SHIPPED_JUDGES = Path(__file__).with_name("shipped_judges.npz")


class Judges(BaseEstimator):
    """Turns evidence into the probability of "yes", for each of three questions.

    ``is_part``: does this solid have the shape of a thing, and cover it? ``is_one_thing``: are
    these two regions pieces of one thing? ``is_measured``: is this size right to 15 mm?

    Parameters
    ----------
    hidden : tuple of int
        The hidden layers of each network.
    rounds : int
        Passes over the examples.

    Attributes
    ----------
    networks_, means_, scales_ : dict
        By question: its network, and how its evidence is standardised.
    """

    def __init__(self, hidden: tuple[int, ...] = (48, 24), rounds: int = 20) -> None:
        self.hidden = hidden
        self.rounds = rounds

    def __sklearn_clone__(self) -> Self:
        return self  # a copy of a grouping stage keeps its trained judges

    def fit(self, examples: dict[str, tuple[np.ndarray, np.ndarray]]) -> Self:
        """Learn from each question's evidence, (n, d), and true answers, (n,)."""
        self.networks_, self.means_, self.scales_ = {}, {}, {}
        for question, (evidence, answers) in examples.items():
            self.means_[question] = mean = evidence.mean(axis=0)
            # Evidence that never varied has taught nothing, and must count for nothing.
            scale = np.where(np.ptp(evidence, axis=0) > 0, evidence.std(axis=0), np.inf)
            self.scales_[question] = scale
            network = PatchNetwork(self.hidden, self.rounds)
            self.networks_[question] = network.fit((evidence - mean) / scale, answers)
        return self

    def probabilities(self, question: str, evidence: list[list[float]]) -> np.ndarray:
        """Return the probability of "yes" for each row of evidence."""
        standard = (np.array(evidence) - self.means_[question]) / self.scales_[question]
        return self.networks_[question].predict_proba(standard)[:, 1]

    def save(self, path: str | Path) -> None:
        """Write the judges as an ``.npz`` file."""
        save_estimator(path, self, [PatchNetwork])


@cache
def shipped_judges() -> Judges:
    """Return the judges that ship with the package."""
    return load_estimator(SHIPPED_JUDGES, Judges, [PatchNetwork])
