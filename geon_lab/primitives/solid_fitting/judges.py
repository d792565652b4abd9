"""The fitter's three decisions, each made by small networks that were trained in simulation."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.storage import load_estimator, save_estimator

SHIPPED_JUDGES = Path(__file__).with_name("shipped_judges.npz")
# Noise on the training evidence, in standard deviations: no judge may lean on a fine distinction
# that only the simulator makes.
JITTER = 0.2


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
    members : int
        Networks a question. They agree in simulation but differ on real frames, so their mean is
        steadier.

    Attributes
    ----------
    networks_, means_, scales_ : dict
        By question: its networks, and how its evidence is standardised.
    """

    def __init__(
        self, hidden: tuple[int, ...] = (48, 24), rounds: int = 12, members: int = 4
    ) -> None:
        self.hidden = hidden
        self.rounds = rounds
        self.members = members

    def __sklearn_clone__(self) -> Self:
        return self  # a copy of a grouping stage keeps its trained judges

    def fit(self, examples: dict[str, tuple[np.ndarray, np.ndarray]]) -> Self:
        """Learn from each question's evidence, (n, d), and true answers, (n,)."""
        self.networks_: dict[str, list[PatchNetwork]] = {}
        self.means_, self.scales_ = {}, {}
        for question, (evidence, answers) in examples.items():
            self.means_[question] = mean = evidence.mean(axis=0)
            # Evidence that never varied has taught nothing, and must count for nothing.
            scale = np.where(np.ptp(evidence, axis=0) > 0, evidence.std(axis=0), np.inf)
            self.scales_[question] = scale
            standard, self.networks_[question] = (evidence - mean) / scale, []
            for seed in range(self.members):
                jitter = np.random.default_rng(seed).normal(0, JITTER, standard.shape)
                network = PatchNetwork(self.hidden, self.rounds, random_state=seed)
                self.networks_[question].append(network.fit(standard + jitter, answers))
        return self

    def probabilities(self, question: str, evidence: list[list[float]]) -> np.ndarray:
        """Return the probability of "yes" for each row of evidence."""
        standard = (np.array(evidence) - self.means_[question]) / self.scales_[question]
        answers = [network.predict_proba(standard)[:, 1] for network in self.networks_[question]]
        return sum(answers[1:], answers[0]) / len(answers)

    def save(self, path: str | Path) -> None:
        """Write the judges as an ``.npz`` file."""
        save_estimator(path, self, [PatchNetwork])


@cache
def shipped_judges() -> Judges:
    """Return the judges that ship with the package."""
    return load_estimator(SHIPPED_JUDGES, Judges, [PatchNetwork])
