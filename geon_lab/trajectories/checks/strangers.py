"""The verdict "unknown", which the paper's Bayes rule cannot give."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from geon_lab.trajectories.bayes import by_object
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.calibration import MOST_TRIALS, Trials, view_spread
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.stages import Check

N_SECTORS = 72  # the leeway is held every 5°
# A view may lie off its trajectory because the light has changed, and because the straight
# segment cuts a corner. The first is allowed for by the spread, the second by the segment's length.
OF_SPREAD, OF_SEGMENT = 0.5, 0.4
STRICTEST, LOOSEST = 0.8, 0.9  # the limit's bounds: a few objects can suggest a wild one
MANY_OBJECTS = 10  # with fewer, a stranger may well be nearer to one than they are to each other
LET_IN = 0.02  # of the learned views may pass for another object
LET_IN_BY_CALIBRATION = 0.04  # so many more may, to make room for a camera's faults
NEAR_MISS = 0.9  # of the limit
LOOKS_BEFORE_UNKNOWN = 3


class Strangers(BaseEstimator, Check):
    """Say "unknown" when the views are far from one object and hardly farther from the next.

    Each learned object stands in for a stranger to the others, and so sets the limit: it is
    strict among look-alikes, and forgiving among objects that differ widely.

    Attributes
    ----------
    spread_ : float
        How much a usual object's features vary, as a squared distance.
    leeway_ : ndarray, shape (n_classes, 72)
        The squared distance against which a view is judged, every 5° along each trajectory.
    stand_ins_ : ndarray
        The `misfit` of learned views when their own object is left out.
    max_misfit_ : float
        The misfit above which views fit no learned object.
    """

    def fit(self, fst: Trajectories) -> None:
        """Work out the leeway, and try each object as a stranger."""
        self.spread_ = view_spread(fst)
        segment, t = fst.segments_at(np.arange(N_SECTORS) * 360 / N_SECTORS)
        bulge = 4 * t * (1 - t) * fst.squared_lengths_[segment]  # 0 at the vertices
        self.leeway_ = OF_SPREAD * self.spread_ + OF_SEGMENT * bulge
        tried = np.random.default_rng(0).permutation(len(fst.vertices_))[:MOST_TRIALS]
        self.stand_ins_ = np.array([self._as_stranger(fst, vertex) for vertex in tried])

    def calibrate(self, trials: Trials, typical: float, spread: float) -> None:
        """Set the limit. Real views raise it, but only as far as strangers stay outside."""
        loosest = np.interp(len(self.leeway_), [1, MANY_OBJECTS], [STRICTEST, LOOSEST])
        limit = np.clip(np.quantile(self.stand_ins_, LET_IN, method="lower"), STRICTEST, loosest)
        if np.median(self.stand_ins_) < STRICTEST:  # twins say nothing about how strangers look
            limit = LOOSEST
        if trials.real and len(trials.cells):
            nearest = np.pad(trials.squared.min(axis=2), [(0, 0), (0, 2)], constant_values=np.inf)
            own, first, second = nearest.T[:3]
            leeway = np.median(self.leeway_)
            learned = misfit(own, first, leeway, self.spread_)
            # Beside a lone object, a stranger is taken to lie two spreads farther off.
            first = np.where(np.isfinite(first), first, own + 2 * self.spread_)
            strangers = misfit(first, second, leeway, self.spread_)
            twins = np.mean(self.stand_ins_ <= limit)  # no limit would keep these out
            ceiling = np.quantile(strangers, min(twins + LET_IN_BY_CALIBRATION, 1))
            limit = max(limit, min(np.quantile(learned, 0.99), ceiling))
        self.max_misfit_ = float(limit)

    def review(self, belief: Belief) -> Belief:
        """Fill in ``known`` and ``misfit``; a near miss in the first looks is doubted too."""
        runner_up = belief.nearest[belief.objects != belief.row].min(initial=np.inf)
        sectors = np.rint(belief.seen_angles * N_SECTORS / 360).astype(int) % N_SECTORS
        leeway = np.exp(np.log(self.leeway_[belief.trajectory, sectors]).mean())  # as `nearest`
        value = float(misfit(belief.nearest[belief.trajectory], runner_up, leeway, self.spread_))
        margin = NEAR_MISS if belief.looks < LOOKS_BEFORE_UNKNOWN else 1
        doubt = belief.doubt or ("known" if value > margin * self.max_misfit_ else None)
        return replace(belief, known=value <= self.max_misfit_, misfit=value, doubt=doubt)

    def gives_up(self, belief: Belief) -> bool:
        """Stop when several views have fitted nothing."""
        return not belief.known and belief.looks >= LOOKS_BEFORE_UNKNOWN

    def _as_stranger(self, fst: Trajectories, vertex: int) -> float:
        if not fst.objects_.any():
            return np.inf
        squared = fst.trace(fst.vertices_[vertex], N_SECTORS)
        squared[fst.objects_ == fst.objects_[fst.owners_[vertex]]] = np.inf
        first, second = np.sort(by_object(np.minimum, squared.min(axis=1), fst.objects_))[:2]
        return float(misfit(first, second, self.leeway_.flat[squared.argmin()], self.spread_))


def misfit(
    nearest: ArrayLike, runner_up: ArrayLike, leeway: ArrayLike, spread: float
) -> np.ndarray:
    """Return d₁ / √(d₂ s) from d₁², d₂² and s²: high if far from one object and from the next.

    A runner-up nearer than the spread is a look-alike, and no sign of a stranger. With none at all
    (infinity), the distance at which other objects usually lie stands in.
    """
    usual = np.add(nearest, 3 * spread)
    runner_up = np.where(np.isfinite(runner_up), np.maximum(runner_up, spread), usual)
    return np.sqrt(nearest / np.sqrt(runner_up * leeway + 1e-30))
