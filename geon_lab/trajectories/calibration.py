"""Trials: views of known class and angle, to which the likelihood and the checks are fitted."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from geon_lab.trajectories.bayes import N_CELLS, by_object
from geon_lab.trajectories.fst import FSTClassifier
from geon_lab.trajectories.positions import Trajectories

MOST_TRIALS = 600  # more would only take longer
N_RIVALS = 3  # classes kept beside a trial's own
N_FOLDS = 4  # a left-out vertex keeps both of its neighbours
# Of the features' squared length: about one view in twenty of unrelated objects lies nearer.
FAR, FAR_FROM_RENDERS = 0.11, 0.085

Traced = tuple[np.ndarray, int, float | None]  # a view's trace, its object's number, its angle


class Trials(NamedTuple):
    """Views of known class and angle that are not vertices."""

    squared: np.ndarray  # distances (trials, classes, angles): the true class, then its rivals
    cells: np.ndarray  # the true angles, as indices
    real: bool  # further photographs, rather than training views left out


def gather_trials(views: Iterable[Traced], objects: np.ndarray, real: bool) -> Trials:
    """Keep each view's own object and its nearest rivals, each at its best-fitting position."""
    squared, cells = [], []
    for by_trajectory, owner, angle in views:
        trace = by_object(np.minimum, by_trajectory, objects)
        cell = trace[owner].argmin() if angle is None else round(angle * N_CELLS / 360) % N_CELLS
        if np.isfinite(trace[owner, cell]):
            rivals = np.argsort(trace.min(axis=1))
            squared.append(trace[[owner, *rivals[rivals != owner][:N_RIVALS]]])
            cells.append(cell)
    shape = (len(cells), min(objects[-1] + 1, N_RIVALS + 1), N_CELLS)
    return Trials(np.array(squared, float).reshape(shape), np.array(cells, int), real)


def left_out_views(fst: Trajectories) -> Iterator[Traced]:
    """Trace vertices against trajectories that were rebuilt without every fourth vertex."""
    inner = np.intersect1d(fst.tails_[fst.tails_ != fst.heads_], fst.heads_)  # not an open end
    for fold in range(min(N_FOLDS, len(inner))):
        left_out = inner[fold::N_FOLDS]
        kept = np.setdiff1d(np.arange(len(fst.vertices_)), left_out)
        thinned = FSTClassifier(closed=True).fit(
            fst.vertices_[kept], fst.owners_[kept], fst.angles_[kept]
        )
        for vertex in np.random.default_rng(fold).permutation(left_out)[: MOST_TRIALS // N_FOLDS]:
            trace = thinned.trace(fst.vertices_[vertex], N_CELLS)
            yield trace, fst.objects_[fst.owners_[vertex]], fst.angles_[vertex]


def far_distances(fst: Trajectories) -> np.ndarray:
    """Return the squared distance from each trajectory at which unrelated objects begin."""
    lengths = np.bincount(fst.owners_, np.square(fst.vertices_).sum(axis=1))
    return np.where(fst.rendered_, FAR_FROM_RENDERS, FAR) * lengths / np.bincount(fst.owners_)


def view_spread(fst: Trajectories) -> float:
    """Return how much a usual object's features vary as it turns, as a squared distance."""
    turns = np.flatnonzero(~fst.rendered_ | fst.rendered_.all())  # photographs, if there are any
    spreads = [fst.vertices_[fst.owners_ == turn].var(axis=0).sum() for turn in turns]
    # Objects that look the same from all sides would otherwise leave no room for noise.
    floor = 0.03 * mean_square(fst) + 1e-9
    return float(max(np.median(spreads), floor))


def mean_square(fst: FSTClassifier) -> float:
    """Return the mean squared length of the vertices, which sets the features' scale."""
    return float(np.square(fst.vertices_).sum(axis=1).mean())
