"""The fitter's two decisions, each made by small networks that were trained in simulation."""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.storage import load_estimator, save_estimator

SHIPPED_JUDGES = Path(__file__).with_name("shipped_judges.npz")
# Noise on the training evidence, in standard deviations: no judge may lean on a fine distinction
# that only the simulator makes.
JITTER = 0.2

# What a judge is told: numbers, under names. A saved judge asks for the names that it learned from,
# so more may be added, but the numbers under a name must never change their meaning.
Evidence = dict[str, list[float]]
Examples = dict[str, tuple[list[Evidence], list[bool]]]  # with the true answers, by question
# Files of formats 2 and 3 list no names. Their judges learned from these, in this order.
FIRST_EVIDENCE = {
    "is_part": ["no_part", "seen", "piece", "stands", "exposed", "shape", "fit", "pose"],
    "is_one_thing": ["between", "in_line", "large", "small", "union"],
}


class Judges(BaseEstimator):
    """Turns evidence into the probability of "yes", for each of two questions.

    ``is_part``: does this solid have the shape of a thing, and cover it? ``is_one_thing``: are
    these two regions pieces of one thing?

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
    evidence_, means_, scales_, networks_ : dict
        By question: the names of its evidence, how that is standardised, and its networks.
    """

    def __init__(
        self, hidden: tuple[int, ...] = (48, 24), rounds: int = 12, members: int = 4
    ) -> None:
        self.hidden = hidden
        self.rounds = rounds
        self.members = members

    def __sklearn_clone__(self) -> Self:
        return self  # a copy of a grouping stage keeps its trained judges

    def fit(self, examples: Examples) -> Self:
        """Learn from each question's evidence and true answers."""
        self.evidence_ = {question: list(rows[0]) for question, (rows, _) in examples.items()}
        self.networks_: dict[str, list[PatchNetwork]] = {}
        self.means_, self.scales_ = {}, {}
        for question, (rows, answers) in examples.items():
            evidence = self._table(question, rows).astype(np.float32)
            self.means_[question] = mean = evidence.mean(axis=0)
            # Evidence that never varied has taught nothing, and must count for nothing.
            scale = np.where(np.ptp(evidence, axis=0) > 0, evidence.std(axis=0), np.inf)
            self.scales_[question] = scale
            standard, self.networks_[question] = (evidence - mean) / scale, []
            for seed in range(self.members):
                jitter = np.random.default_rng(seed).normal(0, JITTER, standard.shape)
                network = PatchNetwork(self.hidden, self.rounds, random_state=seed)
                self.networks_[question].append(network.fit(standard + jitter, np.array(answers)))
        return self

    def probabilities(self, question: str, rows: Iterable[Evidence]) -> np.ndarray:
        """Return the probability of "yes" for each row of evidence."""
        standard = (self._table(question, rows) - self.means_[question]) / self.scales_[question]
        x, (*hidden, (weights, bias)) = (
            standard.astype(np.float32),
            _layers(*self.networks_[question]),
        )
        for layer in hidden:
            x = np.maximum(x @ layer[0] + layer[1], 0)
        return expit(x @ weights + bias).sum(axis=(0, 2), dtype=float) / len(weights)

    def save(self, path: str | Path) -> None:
        """Write the judges as an ``.npz`` file."""
        save_estimator(path, self, [PatchNetwork])

    def _table(self, question: str, rows: Iterable[Evidence]) -> np.ndarray:
        names = getattr(self, "evidence_", FIRST_EVIDENCE)[question]
        try:
            return np.array([[value for name in names for value in row[name]] for row in rows])
        except KeyError as error:
            raise ValueError(
                f"these judges learned from the evidence {error}, which this release does not "
                "gather; set_params(grouping__judges=None) takes the shipped judges"
            ) from error


@lru_cache(maxsize=8)
def _layers(*networks: PatchNetwork) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stack the networks' weights and biases, layer by layer, so that all run at once."""
    weights = zip(*(network.weights_ for network in networks), strict=True)
    biases = zip(*(network.biases_ for network in networks), strict=True)
    return [(np.stack(w), np.stack(b)[:, None]) for w, b in zip(weights, biases, strict=True)]


@cache
def shipped_judges() -> Judges:
    """Return the judges that ship with the package."""
    return load_estimator(SHIPPED_JUDGES, Judges, [PatchNetwork])
