"""The patch classifier: one hidden layer, sigmoid outputs, cross-entropy (dissertation, 5.1)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from geon_lab.networks.training import Watcher, blocks, minimize_lbfgs, sum_over_blocks
from geon_lab.networks.transfer import Logistic

BLOCK_SIZE = 1024
FAINTEST_VARIANCE = 1e-4  # of the largest: fainter directions of the input are left out


class PatchClassifier(ClassifierMixin, BaseEstimator):
    """A network of logistic units with an independent output for each class.

    The inputs are first whitened. That is a linear map, which the first layer could absorb, so
    the network is still the dissertation's, but L-BFGS needs far fewer steps.

    Parameters
    ----------
    n_hidden : int or None
        The number of hidden units; None takes √(inputs × outputs), as in section 5.1.1.
    loss : {"cross-entropy", "squared"}
        The error function. Section 5.1.3 argues for the first.
    boost : float or None
        Our own addition, which None leaves out. It multiplies each shape's odds by `boost` over
        that shape's share of the object patches, so that smoothing takes less of an object's rim.
    weight_decay : float
        λ, the weight of the squared weights in the cost.
    max_iter : int
        The number of L-BFGS steps.
    random_state : int or None
        The seed of the initial weights.

    Attributes
    ----------
    classes_, class_counts_ : ndarray
        The labels, and how many training patches had each.
    mean_, whitening_ : ndarray
        The network's input is ``(X - mean_) @ whitening_``.
    layer_sizes_ : ndarray
        The numbers of whitened inputs, hidden units and outputs.
    parameters_ : ndarray
        W⁽¹⁾, b⁽¹⁾, W⁽²⁾ and b⁽²⁾, end to end.
    cost_history_ : ndarray (steps + 1, 2)
        The error and the weight decay at the start and after each step.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        loss: str = "cross-entropy",
        boost: float | None = None,
        weight_decay: float = 1e-4,
        max_iter: int = 160,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.loss = loss
        self.boost = boost
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, after_step: Watcher | None = None) -> Self:
        """Learn the labels `y` of the rows of `X`."""
        if not self.weight_decay >= 0 or (self.n_hidden is not None and self.n_hidden < 1):
            raise ValueError("n_hidden must be None or at least 1, and weight_decay not negative")
        if self.loss not in ("cross-entropy", "squared"):
            raise ValueError(f"loss must be 'cross-entropy' or 'squared', not {self.loss!r}")
        inputs, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.class_counts_ = np.bincount(codes)
        self.mean_, self.whitening_ = self._whitening(inputs)
        n_in, n_out = self.whitening_.shape[1], len(self.classes_)
        n_hidden = self.n_hidden or round(np.sqrt(inputs.shape[1] * n_out))
        self.layer_sizes_ = np.array([n_in, n_hidden, n_out])
        inputs, targets = self._whitened(inputs), np.eye(n_out, dtype=inputs.dtype)[codes]

        rng = np.random.default_rng(self.random_state)
        start = [rng.normal(0, n_in**-0.5, n_in * n_hidden), np.zeros(n_hidden)]
        start += [rng.normal(0, n_hidden**-0.5, n_hidden * n_out), np.zeros(n_out)]
        self.parameters_, self.cost_history_ = minimize_lbfgs(
            lambda parameters: self._terms_and_gradient(parameters, inputs, targets),
            np.concatenate(start),
            self.max_iter,
            "classifier",
            after_step,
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
        """The sigmoid outputs, a column for each of `classes_`.

        Each answers its own yes-or-no question, as in the dissertation, so a row need not sum to 1.
        """
        inputs = self._checked(X)
        w1, b1, w2, b2 = self.layers(self.parameters_, inputs.dtype)
        return expit(expit(inputs @ w1 + b1) @ w2 + b2 + np.log(self.odds_factors()))

    def odds_factors(self) -> np.ndarray:
        """What `boost` multiplies the odds of each output by."""
        if self.boost is None:
            return np.ones(len(self.classes_))
        if not self.boost > 0:
            raise ValueError(f"boost must be positive or None, not {self.boost}")
        is_shape = self.classes_.astype(str) != "background"
        object_patches = self.class_counts_[is_shape].sum()
        return np.where(is_shape, self.boost * object_patches / self.class_counts_, 1)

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
        f = Logistic()

        def backpropagate(a1: np.ndarray, t: np.ndarray) -> list[np.ndarray]:
            a2 = f(a1 @ w1 + b1)
            z3 = a2 @ w2 + b2
            a3 = f(z3)
            if self.loss == "squared":
                error = (a3 - t) ** 2 / 2
                delta3 = (a3 - t) * a3 * (1 - a3)  # δ = (a − t) f′(z)
            else:
                error = np.logaddexp(0, z3) - t * z3  # −t ln a − (1 − t) ln(1 − a), safely
                delta3 = a3 - t  # δ = a − t; printed as t − a (docs/errata.md)
            delta2 = delta3 @ w2.T * a2 * (1 - a2)  # δ⁽²⁾ = (W⁽²⁾ᵀ δ) · f′(z⁽²⁾)
            gradients = [a1.T @ delta2, delta2.sum(axis=0), a2.T @ delta3, delta3.sum(axis=0)]
            return [error.sum(dtype=float), *gradients]

        sums = sum_over_blocks(
            backpropagate, blocks(inputs, BLOCK_SIZE), blocks(targets, BLOCK_SIZE)
        )
        error, dw1, db1, dw2, db2 = (total.astype(float) / len(inputs) for total in sums)
        dw1 += self.weight_decay * w1
        dw2 += self.weight_decay * w2
        decay = self.weight_decay / 2 * sum(np.square(w).sum(dtype=float) for w in (w1, w2))
        return np.array([error, decay]), np.concatenate([dw1.ravel(), db1, dw2.ravel(), db2])

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return self._whitened(inputs)

    def _whitened(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs - self.mean_.astype(inputs.dtype)) @ self.whitening_.astype(inputs.dtype)

    def _whitening(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and the matrix that gives the centred inputs unit variance every way."""
        mean = inputs.mean(axis=0, dtype=float)
        centered = (block - mean for block in blocks(inputs, BLOCK_SIZE))
        variances, directions = np.linalg.eigh(sum(x.T @ x for x in centered) / len(inputs))
        kept = variances >= FAINTEST_VARIANCE * variances.max()
        # A direction's sign is arbitrary; fixing it lets one seed mean the same on every machine.
        directions *= np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(mean))])
        return mean, directions[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-30))
