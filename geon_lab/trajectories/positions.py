"""Objects in several positions: each resting side, height or light is a trajectory of its own."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geon_lab.trajectories.angles import checked_angles, even_turns, refuse_false_degrees
from geon_lab.trajectories.fst import FSTClassifier, checked_labels

# What a reader of files may note on an image, as attributes, and what holds if it has not.
NOTES = {"position": None, "rendered": False, "angle_doubt": 0.0}


class Views(NamedTuple):
    """What is known of some views: arrays, with an entry for each."""

    labels: np.ndarray
    positions: np.ndarray  # "" where it has no name
    angles: np.ndarray
    rendered: np.ndarray
    angle_doubts: np.ndarray  # the expected error of the angle, in degrees

    @property
    def turns(self) -> np.ndarray:
        """The number of each view's trajectory; those of one object follow each other."""
        keys = [np.unique(key, return_inverse=True)[1] for key in (*self[:2], self.rendered)]
        return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()

    @property
    def names(self) -> np.ndarray:
        """What a message calls each view's turn: its label, and any position."""
        return np.array([f"{a} ({b})" if b else f"{a}" for a, b in zip(*self[:2], strict=True)])

    def only(self, which: Any) -> "Views":
        """Return some of the views."""
        return Views(*(column[which] for column in self))

    def followed_by(self, more: "Views") -> "Views":
        """Return these views and some more."""
        return Views(*map(np.append, self, more))


def views_of(
    notes: Sequence[dict[str, Any]],
    labels: ArrayLike,
    angles: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    rendered: ArrayLike | None = None,
) -> Views:
    """Check what `fit` was told of some images, and take the rest from their ``notes``."""

    def column(given: Any, name: str, dtype: type | None) -> np.ndarray:
        values = np.asarray([note[name] for note in notes] if given is None else given, dtype)
        if values.shape != (len(notes),) and (values.shape or name == "labels"):
            raise ValueError(f"there are {len(notes)} images, but {name} has shape {values.shape}")
        return np.resize(values, len(notes))

    if not notes:
        raise ValueError("there are no images")
    views = Views(
        column(np.asarray(checked_labels(labels)), "labels", None),
        np.array(["" if pd.isna(p) else str(p) for p in column(positions, "position", object)]),
        np.zeros(len(notes)) if angles is None else checked_angles(angles, len(notes)),
        column(rendered, "rendered", bool),
        column(None, "angle_doubt", float),
    )
    return views._replace(angles=even_turns(views.turns)) if angles is None else views


class Trajectories(FSTClassifier):
    """An `FSTClassifier` that knows which of its classes are positions of one object.

    Its ``classes_`` are the objects' labels if each has one position, and else 0, 1, 2 and so on.
    Renders may have features of their own, which follow those of photographs in a row; a view is
    then measured against each trajectory in that trajectory's features alone.

    Attributes
    ----------
    labels_, objects_ : ndarray
        The objects' labels, sorted, and each trajectory's index into them.
    positions_, rendered_, angle_doubts_ : ndarray
        For each trajectory, as in `Views`.
    split_ : int
        The first of the renders' own features; 0 if all trajectories have the same features.
    """

    def fit_views(self, X: ArrayLike, views: Views, split: int = 0) -> Self:
        """Join the views of each position."""
        turns = views.turns
        first = np.unique(turns, return_index=True)[1]
        self.labels_, self.objects_ = np.unique(views.labels[first], return_inverse=True)
        self.positions_, self.rendered_ = views.positions[first], views.rendered[first]
        self.angle_doubts_ = np.bincount(turns, views.angle_doubts) / np.bincount(turns)
        self.split_ = split
        self.fit(X, views.labels if len(first) == len(self.labels_) else turns, views.angles)
        for turn, label in enumerate(views.only(first).names):
            own = self.owners_ == turn
            refuse_false_degrees(label, self.angles_[own], self.vertices_[own])
        return self

    @property
    def views(self) -> Views:
        """What is known of the vertices."""
        own = self.owners_
        labels, positions = self.labels_[self.objects_[own]], self.positions_[own]
        return Views(labels, positions, self.angles_, self.rendered_[own], self.angle_doubts_[own])

    def trace(self, x: np.ndarray, n_cells: int, turned: float = 0.0) -> np.ndarray:
        """As for `FSTClassifier`, without the features in which a trajectory is all zeros."""
        squared = super().trace(x, n_cells, turned)
        if self.split_:
            of_photographs, of_renders = (part @ part for part in np.split(x, [self.split_]))
            squared -= np.where(self.rendered_, of_photographs, of_renders)[:, None]
            np.maximum(squared, 0, out=squared)
        return squared
