"""The verdict "unknown", which the paper's Bayes rule cannot give."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from geon_lab.trajectories.bayes import BLIND_GUESS, by_object
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.calibration import MOST_TRIALS, Trials, far_distances, view_spread
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.stages import Check

N_SECTORS = 72  # the leeway is held every 5°
# A view may lie off its trajectory because the light has changed, and because the straight
# segment cuts a corner. The first is allowed for by the spread, the second by the segment's length.
OF_SPREAD, OF_SEGMENT = 0.5, 0.4
# The limit's bounds. With few objects, a stranger may well be nearer to one than any other is.
N_OBJECTS, STRICTEST, LOOSEST = (1, 3, 10), (0.7, 0.8, 0.8), (0.7, 0.82, 0.9)
LET_IN = 0.02  # of the learned views may pass for another object
LET_IN_BY_CALIBRATION = 0.04  # so many more may, to make room for a camera's faults
# Another lamp or height takes a view far off, but leaves its colours alone and other objects
# farther. It passes if d₁² / d₂² and the share of d₁² that lies in colour sum to less than a bound,
# which is low if the learned objects nearly pass for each other.
STAND_IN_MISFITS, RELIT = (0.7, 1.1), (0.55, 0.7)
NO_RIVAL = 0.6  # stands in for d₁² / d₂² where no other object tells how strangers look
SOME_OBJECTS = 4  # from this many on, they do tell
LOOK_ALIKE = 0.2  # of the far distance: an object as near as this to another is its twin
NEAR_MISS = 0.9  # of the limit
LOOKS_BEFORE_UNKNOWN = 3


class Strangers(BaseEstimator, Check):
    """Say "unknown" when the views are far from one object and hardly farther from the next.

    Each learned object stands in for a stranger to the others, and so sets the limit: it is
    strict among look-alikes, and forgiving among objects that differ widely. A view may lie
    farther off if its colours fit. Beside renders, only the distance itself counts.

    Attributes
    ----------
    spread_ : float
        How much a usual object's features vary, as a squared distance.
    leeway_ : ndarray, shape (n_trajectories, 72)
        The squared distance against which a view is judged, every 5° along each trajectory.
    far_, rendered_ : ndarray, shape (n_trajectories,)
        The squared distance at which unrelated objects begin, and which trajectories are renders'.
    has_twin_ : ndarray of bool, shape (n_objects,)
        Which objects have a look-alike among the learned ones.
    relit_ : float
        The bound for views whose colours fit; see `RELIT`.
    stand_ins_ : ndarray
        The `misfit` of learned photographs when their own object is left out.
    max_misfit_ : float
        The misfit above which views fit no learned object.
    """

    def fit(self, fst: Trajectories) -> None:
        """Work out the leeway, and try each object as a stranger."""
        self.spread_, self.far_, self.rendered_ = (
            view_spread(fst),
            far_distances(fst),
            fst.rendered_,
        )
        segment, t = fst.segments_at(np.arange(N_SECTORS) * 360 / N_SECTORS)
        bulge = 4 * t * (1 - t) * fst.squared_lengths_[segment]  # 0 at the vertices
        self.leeway_ = OF_SPREAD * self.spread_ + OF_SEGMENT * bulge
        photographs = np.flatnonzero(~fst.views.rendered & fst.objects_.any())  # if it has others
        tried = np.random.default_rng(0).permutation(photographs)[:MOST_TRIALS]
        turns = fst.owners_[tried]
        first, second, leeway = np.reshape([self._as_stranger(fst, k) for k in tried], (-1, 3)).T
        self.stand_ins_ = misfit(first, second, leeway, self.spread_)
        alike = np.where(first < LOOK_ALIKE * self.far_[turns], 1, -1)
        self.has_twin_ = np.bincount(fst.objects_[turns], alike, len(fst.labels_)) > 0
        others = np.append(self.stand_ins_[~self.has_twin_[fst.objects_[turns]]], np.inf)
        nearest = np.quantile(others, LET_IN, method="lower")
        self.relit_ = float(np.interp(nearest, STAND_IN_MISFITS, RELIT))

    def calibrate(self, trials: Trials, typical: float, spread: float) -> None:
        """Set the limit. Real views raise it, but only as far as strangers stay outside."""
        stand_ins = self.stand_ins_ if self.stand_ins_.size else np.array([np.inf])
        low, high = (np.interp(len(self.has_twin_), N_OBJECTS, b) for b in (STRICTEST, LOOSEST))
        limit = np.clip(np.quantile(stand_ins, LET_IN, method="lower"), low, high)
        if trials.real and len(trials.cells) and not self.rendered_.all():
            nearest = np.pad(trials.squared.min(axis=2), [(0, 0), (0, 2)], constant_values=np.inf)
            own, first, second = nearest.T[:3]
            leeway, far = (np.median(v[~self.rendered_]) for v in (self.leeway_, self.far_))
            learned = misfit(own, first, leeway, self.spread_)
            # However far the other learned objects are, some stranger will be nearer.
            strangers = misfit(np.minimum(first, far), second, leeway, self.spread_)
            twins = np.mean(stand_ins <= limit)  # no limit would keep these out
            ceiling = np.quantile(strangers, min(twins + LET_IN_BY_CALIBRATION, 1))
            limit = max(limit, min(np.quantile(learned, 0.99), ceiling))
        self.max_misfit_ = float(limit)

    def review(self, belief: Belief) -> Belief:
        """Fill in ``known`` and ``misfit``; a near miss in the first looks is doubted too."""
        own, nearest = belief.trajectory, belief.nearest[belief.trajectory]
        runner_up = belief.nearest[belief.objects != belief.row].min(initial=np.inf)
        sectors = np.rint(belief.seen_angles * N_SECTORS / 360).astype(int) % N_SECTORS
        leeway = np.exp(np.log(self.leeway_[own, sectors]).mean())  # as `nearest` averages
        value = float(misfit(nearest, runner_up, leeway, self.spread_))
        if self.rendered_[own]:
            value = self.max_misfit_ * (nearest / self.far_[own]) ** 0.5
        elif nearest < self.far_[own] and belief.color_share is not None:
            least = np.interp(len(self.has_twin_), [1, SOME_OBJECTS], [NO_RIVAL, 0])
            ratio = NO_RIVAL if self.has_twin_[belief.row] else max(nearest / runner_up, least)
            value = min(
                value, self.max_misfit_ * ((ratio + belief.color_share) / self.relit_) ** 0.5
            )
        margin = NEAR_MISS if belief.looks < LOOKS_BEFORE_UNKNOWN else 1
        doubt = belief.doubt or ("known" if value > margin * self.max_misfit_ else None)
        known = bool(value <= self.max_misfit_)
        if not known and self.far_.any():  # no angle either; older files keep their answers
            belief = replace(belief, uncertainty=max(belief.uncertainty, BLIND_GUESS))
        return replace(belief, known=known, misfit=float(value), doubt=doubt)

    def gives_up(self, belief: Belief) -> bool:
        """Stop when several views have fitted nothing."""
        return not belief.known and belief.looks >= LOOKS_BEFORE_UNKNOWN

    def _as_stranger(self, fst: Trajectories, vertex: int) -> tuple[float, float, float]:
        """Return the squared distances from the two nearest other objects, and the leeway."""
        squared = fst.trace(fst.vertices_[vertex], N_SECTORS)
        squared[fst.objects_ == fst.objects_[fst.owners_[vertex]]] = np.inf
        first, second = np.sort(by_object(np.minimum, squared.min(axis=1), fst.objects_))[:2]
        return first, second, self.leeway_.flat[squared.argmin()]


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
