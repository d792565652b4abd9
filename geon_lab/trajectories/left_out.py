"""Foretell from a recogniser's own views how it will answer new photographs.

Each view is shown to trajectories that were rebuilt without it. That doubles the gap in which it
lies, so it is first drawn towards the trajectory, by as much as halving a gap helps.
"""

import numpy as np
import pandas as pd
from sklearn.base import clone

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.calibration import N_FOLDS
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.recognizer import ViewRecognizer

SHARE_LEFT = 0.4  # of a miss when a gap is halved: ¼ on a smooth curve, more on a real one
WIDEST_GAP = 75  # degrees: with wider gaps, what is left says nothing about the angle's error
COLUMNS = {
    **{"label": object, "position": object, "angle": float},
    **{"answer": object, "known": bool, "error": float},
}


def left_out_answers(recognizer: ViewRecognizer) -> pd.DataFrame:
    """Return a row a view: what it shows, and one look's answer, verdict and pose error."""
    fst, rows = recognizer.fst_, {}
    views, shares = fst.views, _shares_left(fst)
    # Counting within each turn takes a look-alike's view at that angle away too.
    folds = (np.arange(len(fst.owners_)) - np.searchsorted(fst.owners_, fst.owners_)) % N_FOLDS
    testable = np.isin(np.arange(len(folds)), np.intersect1d(fst.tails_, fst.heads_))  # no open end
    testable &= ~views.rendered & (np.bincount(fst.owners_)[fst.owners_] > 1)
    for fold in np.unique(folds[testable]):
        out = testable & (folds == fold)
        thinned = Trajectories(closed=True)
        thinned.fit_views(fst.vertices_[~out], views.only(~out), fst.split_)
        without = clone(recognizer).set_params(max_looks=1).fit_trajectories(thinned)
        for k in np.flatnonzero(out):
            label, position, angle, *_ = views.only(k)
            # It is drawn towards the object that it is taken for, so the name is not given away.
            turn = without.observe_features(x := fst.vertices_[k]).trajectory
            onto = thinned.classes_[turn]
            at = angle if turn == fst.owners_[k] else thinned.project([x], onto).angles
            expected = thinned.point_at(onto, at)[0]
            belief = without.observe_features(expected + shares[turn] * (x - expected))
            gap = fst.spans_[(fst.tails_ == k) | (fst.heads_ == k)].mean()
            error = angle_error(belief.angle, angle) if gap <= WIDEST_GAP else np.nan
            rows[k] = label, str(position) or None, angle, belief.label, belief.known, error
    return pd.DataFrame([rows[k] for k in sorted(rows)], columns=list(COLUMNS)).astype(COLUMNS)


def _shares_left(fst: Trajectories) -> np.ndarray:
    """Return the share of each trajectory's misses that is left in gaps half as wide."""
    turns = np.split(fst.vertices_, np.flatnonzero(np.diff(fst.owners_)) + 1)
    any_two = np.array([2 * own.var(axis=0).sum() for own in turns])
    owners = fst.owners_[fst.tails_]
    neighbors = np.bincount(owners, fst.squared_lengths_) / np.bincount(owners)
    return np.where(neighbors < any_two, SHARE_LEFT, 1)  # views that differ by noise gain nothing
