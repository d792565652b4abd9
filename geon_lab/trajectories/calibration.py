"""Trials for fitting the likelihood, and the line between learned and unknown objects."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from geon_lab.trajectories.belief import N_CELLS
from geon_lab.trajectories.fst import FSTClassifier

MOST_TRIALS = 600
N_RIVALS = 3
N_FOLDS = 4
MISFIT_LIMITS = (0.8, 1.05)

Traced = tuple[np.ndarray, int, float]  # a view's trace, its class index and its angle


class Trials(NamedTuple):
    """Views of known class and angle that are not vertices."""

    squared: np.ndarray  # distances (trials, classes, angles): the true class, then its rivals
    cells: np.ndarray  # the true angles, as indices
    real: bool  # further photographs, rather than training views left out


def gather_trials(views: Iterable[Traced], n_classes: int, real: bool) -> Trials:
    """Keep each view's own class and its nearest rivals; the others would add nothing."""
    squared, cells = [], []
    for trace, owner, angle in views:
        cell = round(angle * N_CELLS / 360) % N_CELLS
        if np.isfinite(trace[owner, cell]):
            rivals = np.argsort(trace.min(axis=1))
            squared.append(trace[[owner, *rivals[rivals != owner][:N_RIVALS]]])
            cells.append(cell)
    shape = (len(cells), min(n_classes, N_RIVALS + 1), N_CELLS)
    return Trials(np.array(squared, float).reshape(shape), np.array(cells, int), real)


def left_out_views(fst: FSTClassifier) -> Iterator[Traced]:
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
            yield trace, fst.owners_[vertex], fst.angles_[vertex]


def view_spread(fst: FSTClassifier) -> float:
    """Return how much a usual object's features vary as it turns, as a squared distance."""
    spreads = [fst.vertices_[fst.vertices_of(label)].var(axis=0).sum() for label in fst.classes_]
    # Objects that look the same from all sides would otherwise leave no room for noise.
    floor = 0.03 * np.square(fst.vertices_).sum(axis=1).mean() + 1e-9
    return float(max(np.median(spreads), floor))


def featureless(fst: FSTClassifier) -> np.ndarray:
    """Mark the classes whose views differ by noise alone, as a plain cylinder's do.

    Their views hardly vary, and neighbours are no more alike than any other two. Taking that noise
    for markings would give a confident and meaningless angle.
    """
    faint = 0.008 * np.square(fst.vertices_).sum(axis=1).mean()
    marks = np.zeros(len(fst.classes_), bool)
    for k, label in enumerate(fst.classes_):
        views = fst.vertices_[fst.vertices_of(label)]
        if len(views) >= 4 and (variance := views.var(axis=0, ddof=1).sum()) <= faint:
            neighbors = fst.squared_lengths_[fst.owners_[fst.tails_] == k].mean()
            marks[k] = neighbors >= 0.8 * 2 * variance  # any two views are 2 × variance apart
    return marks


def misfit(nearest: np.ndarray, runner_up: np.ndarray, spread: float) -> np.ndarray:
    """Return d₁ / √(d₂ s) from squared distances: high if far from one object and from the next.

    A runner-up nearer than s is a look-alike, and no sign of a stranger. With none at all
    (infinity), the distance at which other objects usually lie stands in.
    """
    runner_up = np.where(
        np.isfinite(runner_up), np.maximum(runner_up, spread), nearest + 3 * spread
    )
    return np.sqrt(nearest / np.sqrt(runner_up * spread + 1e-30))


def misfit_limit(trials: Trials, spread: float) -> float:
    """Return the misfit above which views fit no learned object.

    A trial without its own class is a view of an unknown object: the limit catches 98% of those,
    but lets 80% of the left-out views pass (their gaps are twice as wide as a new view's), or
    99% of real ones.
    """
    if not len(trials.cells):
        return MISFIT_LIMITS[1]
    nearest = np.pad(trials.squared.min(axis=2), [(0, 0), (0, 2)], constant_values=np.inf)
    own, first, second = nearest.T[:3]
    learned = misfit(own, first, spread)
    strangers = misfit(first, second, spread) if np.isfinite(first[0]) else np.zeros(1)
    # A lone object, or a family of look-alikes, says nothing about how strangers look.
    catching = np.quantile(strangers, 0.02) if np.median(strangers) > MISFIT_LIMITS[0] else 0.95
    limit = np.clip(max(catching, np.quantile(learned, 0.8)), *MISFIT_LIMITS)
    return float(max(limit, np.quantile(learned, 0.99)) if trials.real else limit)
