"""The shipped patch classifier: a small network of rectified linear units."""

import warnings
from typing import Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from tqdm import trange

LEARNING_RATE = 0.002  # at the start
BATCH_SIZES = (32, 512)  # a batch is a hundredth of the patches, within these limits


class PatchNetwork(ClassifierMixin, BaseEstimator):
    """A multi-layer perceptron, trained by scikit-learn's Adam and kept as plain arrays.

    The learning rate falls over ``rounds`` rounds. Each is one pass over the patches, or several
    if there would be under ``least_steps`` updates in all, as with a handful of images.

    Parameters
    ----------
    hidden : tuple of int
        The sizes of the hidden layers.
    rounds, least_steps : int
    random_state : int or None
        Seeds the first weights and the order of the patches.

    Attributes
    ----------
    classes_ : ndarray
    weights_, biases_ : list of ndarray
        One of each a layer.
    loss_curve_ : list of float
        The cross-entropy after each round, in nats.
    """

    def __init__(
        self,
        hidden: tuple[int, ...] = (256, 128, 64),
        rounds: int = 24,
        least_steps: int = 1500,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.rounds = rounds
        self.least_steps = least_steps
        self.random_state = random_state

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        """Learn from patches, (n, d), and their labels."""
        from sklearn.neural_network import MLPClassifier  # only training needs it

        x = np.asarray(x, dtype=np.float32)
        self.classes_, labels = np.unique(y, return_inverse=True)
        batch = int(np.clip(len(x) // 100, *BATCH_SIZES))
        passes = max(1, self.least_steps * batch // (len(x) * self.rounds))
        network = MLPClassifier(
            self.hidden,
            alpha=0,  # decay would drive the weights of dead units into slow subnormal floats
            batch_size=min(batch, len(x)),
            max_iter=passes,
            warm_start=True,
            random_state=np.random.RandomState(self.random_state),
        )
        self.loss_curve_ = []
        for done in trange(self.rounds, desc="Training", leave=False, delay=2):
            network.learning_rate_init = (
                LEARNING_RATE * (1 + np.cos(np.pi * done / self.rounds)) / 2
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self.loss_curve_.append(float(network.fit(x, labels).loss_))
        self.weights_, self.biases_ = network.coefs_, network.intercepts_
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        """Return the probability of each class for each patch."""
        for weights, bias in zip(self.weights_[:-1], self.biases_[:-1], strict=True):
            x = np.maximum(x @ weights + bias, 0)
        logits = x @ self.weights_[-1] + self.biases_[-1]
        if len(self.classes_) == 2:  # two classes share one logistic output
            return expit(logits * [-1, 1])
        return softmax(logits, axis=1)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the most probable class of each patch."""
        return self.classes_[self.predict_proba(x).argmax(axis=1)]
