"""Foretell from a recogniser's own views how it will answer new photographs.

A new photograph falls in a gap between two learned views. Simply leaving a view out would double
that gap, and the error grows much faster than the gap does. So the trajectories are rebuilt through
the middles of their segments, which puts each view in a gap of the usual width.
"""

import numpy as np
import pandas as pd
from sklearn.base import clone

from geon_lab.trajectories.angles import angle_error, on_circle
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.recognizer import ViewRecognizer

FEWEST_VIEWS = 3  # with fewer, the middles are no trajectory
COLUMNS = {
    **{"label": object, "position": object, "angle": float},
    **{"answer": object, "known": bool, "error": float},
}


def left_out_answers(recognizer: ViewRecognizer) -> pd.DataFrame:
    """Return a row a view: what it shows, and one look's answer, verdict and pose error."""
    fst, views = recognizer.fst_, recognizer.fst_.views
    middles = views.only(fst.tails_)
    middles = middles._replace(angles=on_circle(middles.angles + fst.spans_ / 2))
    X = (fst.vertices_[fst.tails_] + fst.vertices_[fst.heads_]) / 2
    rebuilt = clone(recognizer).set_params(max_looks=1)  # so no time goes on planning turns
    rebuilt.fit_trajectories(Trajectories().fit_views(X, middles, fst.split_))
    testable = np.bincount(fst.owners_)[fst.owners_] >= FEWEST_VIEWS
    rows = []
    for k in np.intersect1d(fst.tails_[testable[fst.tails_]], fst.heads_):  # not an open end
        label, position, angle, *_ = views.only(k)
        belief = rebuilt.observe_features(fst.vertices_[k])
        error = angle_error(belief.angle, angle)
        rows.append((label, str(position) or None, angle, belief.label, belief.known, error))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
