"""The patch classifier: one hidden layer, sigmoid outputs, cross-entropy (dissertation, 5.1)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from geon_lab.networks.training import blocks, minimize_lbfgs, sum_over_blocks
from geon_lab.networks.transfer import Logistic

BLOCK_SIZE = 1024


class PatchClassifier(ClassifierMixin, BaseEstimator):
    """A network of logistic units with an independent output for each class.

    Each input is first standardised. The first layer could absorb that, so the network is the
    dissertation's, but L-BFGS needs far fewer steps.

    Parameters
    ----------
    n_hidden : int or None
        The number of hidden units; None takes √(inputs × outputs), as in section 5.1.1.
    weight_decay : float
        λ, the weight of the squared weights in the cost.
    max_iter : int
        The number of L-BFGS steps.
    random_state : int or None
        The seed of the initial weights.

    Attributes
    ----------
    layer_sizes_ : ndarray
        The numbers of inputs, hidden units and outputs.
    parameters_ : ndarray
        W⁽¹⁾, b⁽¹⁾, W⁽²⁾ and b⁽²⁾, end to end.
    cost_history_ : ndarray, shape (steps + 1, 2)
        Cross-entropy and weight decay at the start and after each step.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        weight_decay: float = 1e-4,
        max_iter: int = 400,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the labels `y` of the rows of `X`."""
        if not self.weight_decay >= 0 or (self.n_hidden is not None and self.n_hidden < 1):
            raise ValueError("n_hidden must be None or at least 1, and weight_decay not negative")
        inputs, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        n_in, n_out = inputs.shape[1], len(self.classes_)
        n_hidden = self.n_hidden or round(np.sqrt(n_in * n_out))
        self.layer_sizes_ = np.array([n_in, n_hidden, n_out])

        self.mean_ = inputs.mean(axis=0, dtype=float)
        spread = inputs.std(axis=0, dtype=float)
        # An input that hardly varied in training must not be blown up when it does vary later.
        self.scale_ = np.maximum(spread, spread.max() / 100 or 1)
        inputs, targets = self._standardized(inputs), np.eye(n_out, dtype=inputs.dtype)[codes]

        rng = np.random.default_rng(self.random_state)
        start = [rng.normal(0, n_in**-0.5, n_in * n_hidden), np.zeros(n_hidden)]
        start += [rng.normal(0, n_hidden**-0.5, n_hidden * n_out), np.zeros(n_out)]
        self.parameters_, self.cost_history_ = minimize_lbfgs(
            lambda parameters: self._terms_and_gradient(parameters, inputs, targets),
            np.concatenate(start),
            self.max_iter,
            "classifier",
        )
        return self

    def cost_and_gradient(
        self, parameters: ArrayLike, X: ArrayLike, y: ArrayLike
    ) -> tuple[float, np.ndarray]:
        """The cost of this fitted network with other parameters, and its gradient."""
        inputs = self._checked(X)
        targets = (np.asarray(y)[:, np.newaxis] == self.classes_).astype(inputs.dtype)
        terms, gradient = self._terms_and_gradient(np.asarray(parameters), inputs, targets)
        return float(terms.sum()), gradient

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The sigmoid outputs divided by their sum, with a column for each of `classes_`."""
        inputs = self._checked(X)
        w1, b1, w2, b2 = self.layers(self.parameters_, inputs.dtype)
        return softmax(log_expit(Logistic()(inputs @ w1 + b1) @ w2 + b2), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest output."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def layers(self, parameters: np.ndarray, dtype: DTypeLike = float) -> list[np.ndarray]:
        """W⁽¹⁾ (inputs, hidden), b⁽¹⁾, W⁽²⁾ (hidden, outputs) and b⁽²⁾ from a parameter vector."""
        n_in, n_hidden, n_out = self.layer_sizes_
        ends = np.cumsum([n_in * n_hidden, n_hidden, n_hidden * n_out])
        w1, b1, w2, b2 = np.split(parameters.astype(dtype), ends)
        return [w1.reshape(n_in, n_hidden), b1, w2.reshape(n_hidden, n_out), b2]

    def _terms_and_gradient(
        self, parameters: np.ndarray, inputs: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        w1, b1, w2, b2 = self.layers(parameters, inputs.dtype)
        logistic = Logistic()

        def backpropagate(rows: slice) -> list[np.ndarray]:
            a1, t = inputs[rows], targets[rows]
            a2 = a1 @ w1
            a2 += b1
            slopes = np.empty_like(a2)
            logistic.activate(a2, slopes)
            z3 = a2 @ w2 + b2
            # −t ln a − (1 − t) ln(1 − a) with a = f(z), in a form that cannot overflow
            entropy = np.maximum(z3, 0) - t * z3 + np.log(1 + np.exp(-np.abs(z3)))
            delta3 = logistic(z3) - t  # δ = a − t; printed as t − a (docs/errata.md)
            delta2 = delta3 @ w2.T
            delta2 *= slopes
            ones = np.ones(len(a1), a1.dtype)
            gradients = [a1.T @ delta2, ones @ delta2, a2.T @ delta3, ones @ delta3]
            return [entropy.sum(dtype=float), *gradients]

        sums = sum_over_blocks(backpropagate, blocks(len(inputs), BLOCK_SIZE))
        entropy, dw1, db1, dw2, db2 = (total.astype(float) / len(inputs) for total in sums)
        dw1 += self.weight_decay * w1
        dw2 += self.weight_decay * w2
        decay = self.weight_decay / 2 * sum(np.square(w).sum(dtype=float) for w in (w1, w2))
        return np.array([entropy, decay]), np.concatenate([dw1.ravel(), db1, dw2.ravel(), db2])

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return self._standardized(inputs)

    def _standardized(self, inputs: np.ndarray) -> np.ndarray:
        centered = inputs - self.mean_.astype(inputs.dtype)
        centered /= self.scale_.astype(inputs.dtype)
        return centered
