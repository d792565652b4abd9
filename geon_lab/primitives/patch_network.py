"""The shipped patch classifier: a small network of rectified linear units."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from tqdm import trange


class PatchNetwork(ClassifierMixin, BaseEstimator):
    """A multi-layer perceptron, trained by scikit-learn's Adam and kept as plain arrays.

    It makes ``epochs`` passes over the patches, and more if that would be under ``least_steps``
    updates, so that a handful of images is learned as thoroughly as thousands.
    """

    def __init__(
        self,
        hidden: tuple[int, ...] = (256, 128, 64),
        epochs: int = 24,
        least_steps: int = 1500,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.least_steps = least_steps
        self.random_state = random_state

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        """Learn from patches (n, d) and their labels."""
        from sklearn.neural_network import MLPClassifier  # only training needs it

        x = np.asarray(x, dtype=np.float32)
        self.classes_, labels = np.unique(y, return_inverse=True)
        batch = min(256, len(x))
        epochs = max(self.epochs, self.least_steps * batch // len(x))
        network = MLPClassifier(self.hidden, alpha=0.01, random_state=self.random_state)
        rng = np.random.default_rng(self.random_state)
        self.loss_curve_ = []
        for epoch in trange(epochs, desc="Training", leave=False, delay=2):
            # Larger batches steady the last steps, as a falling learning rate would.
            network.batch_size = min(batch * 2 ** int(5 * (epoch / epochs) ** 2), len(x))
            network.set_params(random_state=int(rng.integers(2**31)))
            network.partial_fit(x, labels, classes=np.arange(len(self.classes_)))
            self.loss_curve_.append(float(network.loss_))
            for weights in network.coefs_:  # subnormal floats would slow every product tenfold
                weights[np.abs(weights) < 1e-12] = 0
        self.weights_, self.biases_ = network.coefs_, network.intercepts_
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        """Return the probability of each class, (n, len(classes_))."""
        for weights, bias in zip(self.weights_[:-1], self.biases_[:-1], strict=True):
            x = np.maximum(x @ weights + bias, 0)
        logits = x @ self.weights_[-1] + self.biases_[-1]
        if len(self.classes_) == 2:  # two classes share one logistic output
            logits = np.column_stack([np.zeros(len(x)), logits])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the most probable class of each patch."""
        return self.classes_[self.predict_proba(x).argmax(axis=1)]
