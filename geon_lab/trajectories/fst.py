"""The feature space trajectory: an object's views, joined in order of angle by line segments."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from geon_lab.trajectories import segments
from geon_lab.trajectories.angles import checked_angles, even_turns, on_circle

QUERIES_AT_ONCE = 256  # their inner products stay in the processor's cache


class Projection(NamedTuple):
    """For each query, the nearest point of the nearest trajectory."""

    labels: np.ndarray
    angles: np.ndarray
    distances: np.ndarray


class FSTClassifier(ClassifierMixin, BaseEstimator):
    """Name an object and its angle by the nearest point on one trajectory a class.

    Parameters
    ----------
    closed : bool or "auto"
        Whether a trajectory goes all the way round. An open one leaves out its widest gap.
        "auto" opens it when that gap is 180° or more, or is over 45° and over three times the
        next widest.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    vertices_, angles_, owners_ : ndarray
        Each vertex's features, angle and index into ``classes_``, sorted by class and angle.
    tails_, heads_, spans_, squared_lengths_ : ndarray
        Each segment's two vertices, the degrees between them, and its squared length.
    weights_, center_, norms_ : ndarray
        The network's weights, which are the vertices less ``center_``, and their squared lengths.

    Examples
    --------
    >>> square = [[1, 0], [0, 1], [-1, 0], [0, -1]]
    >>> fst = FSTClassifier().fit(square, ["cup"] * 4, angles=[0, 90, 180, 270])
    >>> fst.predict_angle([[1, -1]])
    array([315.])
    >>> fst.project([[1, -1]]).distances.round(2)
    array([0.71])
    """

    def __init__(self, closed: bool | str = "auto") -> None:
        self.closed = closed

    def fit(self, X: ArrayLike, y: ArrayLike, angles: ArrayLike | None = None) -> Self:
        """Learn views in any order; those of one object at one angle are averaged.

        Parameters
        ----------
        X : array-like, shape (n_views, n_features)
        y : array-like
            Each view's label.
        angles : array-like, optional
            Each view's angle in degrees. Without them, each object's views are taken as one even
            turn, in the order given.

        Returns
        -------
        self
        """
        if self.closed not in (True, False, "auto"):
            raise ValueError(f"closed must be True, False or 'auto', not {self.closed!r}")
        features, labels = validate_data(self, X, checked_labels(y), dtype=np.float64)
        if labels.dtype.kind == "f":
            check_classification_targets(labels)  # catches angles passed as labels
        classes, owners = np.unique(labels, return_inverse=True)
        degrees = even_turns(owners) if angles is None else checked_angles(angles, len(labels))
        places, vertex_of_view, counts = np.unique(
            np.c_[owners, degrees], axis=0, return_inverse=True, return_counts=True
        )
        order = np.argsort(vertex_of_view.ravel(), kind="stable")
        self.vertices_ = (
            np.add.reduceat(features[order], counts.cumsum() - counts) / counts[:, None]
        )
        self.classes_, self.owners_ = classes, places[:, 0].astype(int)
        self.angles_ = places[:, 1].copy()

        joined = [self._join(np.flatnonzero(self.owners_ == k)) for k in range(len(classes))]
        self.tails_, self.heads_ = np.hstack(joined)
        self.spans_ = (self.angles_[self.heads_] - self.angles_[self.tails_]) % 360
        steps = self.vertices_[self.heads_] - self.vertices_[self.tails_]
        self.squared_lengths_ = np.einsum("ij,ij->i", steps, steps)

        # Plane 2's weights. Centring keeps the inner products small, so that single precision
        # can find the nearest segments unless they are tiny beside the spread of the vertices.
        self.center_ = self.vertices_.mean(axis=0).astype(np.float32).astype(np.float64)
        centered = self.vertices_ - self.center_
        self.norms_ = np.einsum("ij,ij->i", centered, centered)
        single = 1e-12 < self.norms_.max() < min(1e12, 1e4 * np.median(self.squared_lengths_))
        self.weights_ = centered.astype(np.float32 if single else np.float64)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Name the nearest trajectory.

        Parameters
        ----------
        X : array-like, shape (n_queries, n_features)

        Returns
        -------
        ndarray, shape (n_queries,)
            Members of ``classes_``.
        """
        return self.project(X).labels

    def predict_angle(self, X: ArrayLike) -> np.ndarray:
        """Tell the angle of the nearest point.

        Parameters
        ----------
        X : array-like, shape (n_queries, n_features)

        Returns
        -------
        ndarray, shape (n_queries,)
            Degrees, in [0, 360).
        """
        return self.project(X).angles

    def project(self, X: ArrayLike, onto: Any = None) -> Projection:
        """Find the nearest point on any trajectory.

        Parameters
        ----------
        X : array-like, shape (n_queries, n_features)
        onto : label, optional
            Search only this trajectory.

        Returns
        -------
        Projection
            Its label, angle and distance, for each query.
        """
        queries = self._checked(X)
        first, end = 0, len(self.vertices_)
        if onto is not None:
            first, end = np.searchsorted(self.owners_, self.class_index(onto) + np.arange(2))
        low, high = np.searchsorted(self.tails_, [first, end])
        tails, heads = self.tails_[low:high] - first, self.heads_[low:high] - first
        center: np.ndarray = self.center_.astype(np.result_type(queries, self.weights_))
        norms = self.norms_[first:end]

        finalists = np.empty((2, len(queries)), int)
        for start in range(0, len(queries), QUERIES_AT_ONCE):
            block = np.s_[start : start + QUERIES_AT_ONCE]
            inputs = (queries[block] - center).astype(self.weights_.dtype, copy=False)  # plane 1
            products = self.weights_[first:end] @ inputs.T  # plane 2
            finalists[:, block] = segments.two_nearest(
                products, norms, tails, heads, self.squared_lengths_[low:high]
            )
        finalists += low
        (squared, t), (rival_squared, rival_t) = (
            segments.project_exactly(queries, self.vertices_, self.tails_[s], self.heads_[s])
            for s in finalists
        )
        upset = rival_squared < squared
        segment, t = np.where(upset, finalists[1], finalists[0]), np.where(upset, rival_t, t)
        tail = self.tails_[segment]
        return Projection(
            self.classes_[self.owners_[tail]],
            on_circle(self.angles_[tail] + t * self.spans_[segment]),
            np.sqrt(np.minimum(squared, rival_squared)),
        )

    def trace(self, x: np.ndarray, n_cells: int, turned: float = 0.0) -> np.ndarray:
        """Return ‖x − f_c(θ + turned)‖² for one view, by class and at ``n_cells`` even angles θ.

        It is infinite at the angles that an open trajectory leaves out.
        """
        centered: np.ndarray = x - self.center_
        products: np.ndarray = self.weights_ @ centered.astype(self.weights_.dtype)
        cells_a_degree = n_cells / 360
        return segments.trace(
            centered @ centered - 2 * products + self.norms_,
            self.tails_,
            self.heads_,
            self.squared_lengths_,
            self.owners_[self.tails_],
            (self.angles_[self.tails_] - turned) % 360 * cells_a_degree,
            self.spans_ * cells_a_degree,
            n_cells,
        )

    def point_at(self, label: Any, angles: ArrayLike) -> np.ndarray:
        """Return f_c(θ); an open trajectory is bridged across its gap.

        Parameters
        ----------
        label
            One of ``classes_``.
        angles : array-like
            Degrees.

        Returns
        -------
        ndarray, shape (n_angles, n_features)
        """
        own = self.vertices_of(label)
        known = self.angles_[own]
        # Interpolating the vertex numbers gives the segment and the position on it in one number.
        place = np.interp(
            (np.atleast_1d(angles) - known[0]) % 360,
            np.append(known - known[0], 360),
            np.arange(len(own) + 1),
        )
        below, t = place.astype(int), place[:, None] % 1
        a, b = (self.vertices_[own[(below + step) % len(own)]] for step in (0, 1))
        return a + t * (b - a)

    def segments_at(self, angles: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return the segment and its t, by class and angle; an open end stands in beyond itself."""
        past = (np.asarray(angles) - self.angles_[self.tails_, None]) % 360
        owned = np.split(
            np.arange(len(past)), np.flatnonzero(np.diff(self.owners_[self.tails_])) + 1
        )
        found = np.array([own[past[own].argmin(axis=0)] for own in owned])
        beyond_tail = np.take_along_axis(past, found, axis=0)
        return found, np.minimum(beyond_tail / np.maximum(self.spans_[found], 1e-9), 1)

    def vertices_of(self, label: Any) -> np.ndarray:
        """Return an object's rows of ``vertices_``, in order of angle."""
        return np.flatnonzero(self.owners_ == self.class_index(label))

    def class_index(self, label: Any) -> int:
        """Return the place of a label in ``classes_``."""
        if not hasattr(self, "vertices_"):  # the check itself is slow, and planners ask often
            check_is_fitted(self)
        if not (found := np.flatnonzero(self.classes_ == label)).size:
            raise ValueError(f"no object is labelled {label!r}")
        return int(found[0])

    def _checked(self, X: Any) -> np.ndarray:
        # scikit-learn's checks take longer than one query does, so a clean array passes them by.
        clean = type(X) is np.ndarray and X.dtype.char in "fd" and X.flags.c_contiguous and X.size
        if clean and X.shape[1:] == (getattr(self, "n_features_in_", 0),) and np.isfinite(X).all():
            return X
        check_is_fitted(self, "vertices_")
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32], order="C")

    def _join(self, vertices: np.ndarray) -> np.ndarray:
        """Return the tails and heads of one object's segments."""
        pairs = np.array([vertices, np.roll(vertices, -1)])
        if len(vertices) == 1:  # a single view is a segment without length
            return pairs
        gaps = (self.angles_[pairs[1]] - self.angles_[pairs[0]]) % 360
        *_, next_widest, widest = np.argsort(gaps, kind="stable")
        unseen = gaps[widest] >= 180 or gaps[widest] > max(45, 3 * gaps[next_widest])
        closed = not unseen if self.closed == "auto" else self.closed
        return pairs if closed else np.delete(pairs, widest, axis=1)


def checked_labels(labels: ArrayLike) -> ArrayLike:
    """Return the labels if none is missing; NumPy would turn a NaN among text into "nan"."""
    if labels is not None and (missing := np.flatnonzero(pd.isna(np.array(labels, object)))).size:
        raise ValueError(f"view {missing[0]} has no label: it is NaN or None")
    return labels
