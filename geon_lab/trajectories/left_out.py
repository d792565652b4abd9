"""Foretell from a recogniser's own views how it will answer new photographs.

Each view is shown to trajectories that were rebuilt without it. That doubles the gap in which it
lies, so it is first drawn towards the trajectory, by as much as halving a gap helps this object.
"""

import numpy as np
import pandas as pd
from sklearn.base import clone

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.calibration import folds
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.recognizer import ViewRecognizer

COLUMNS = {
    **{"label": object, "position": object, "angle": float},
    **{"answer": object, "known": bool, "error": float},
}


def left_out_answers(recognizer: ViewRecognizer) -> pd.DataFrame:
    """Return a row a view: what it shows, and one look's answer, verdict and pose error."""
    fst, rows = recognizer.fst_, {}
    views, shares = fst.views, _shares_left(fst)
    for left_out, kept in folds(fst):
        thinned = Trajectories(closed=True)
        thinned.fit_views(fst.vertices_[kept], views.only(kept), fst.split_)
        without = clone(recognizer).set_params(max_looks=1).fit_trajectories(thinned)
        for k in left_out:
            (label, position, angle, *_), turn = views.only(k), fst.owners_[k]
            expected = thinned.point_at(thinned.classes_[turn], angle)[0]
            belief = without.observe_features(
                expected + shares[turn] * (fst.vertices_[k] - expected)
            )
            error = angle_error(belief.angle, angle)
            rows[k] = label, str(position) or None, angle, belief.label, belief.known, error
    return pd.DataFrame([rows[k] for k in sorted(rows)], columns=list(COLUMNS)).astype(COLUMNS)


def _shares_left(fst: Trajectories) -> np.ndarray:
    """Return the share of each trajectory's misses that is left in gaps half as wide.

    It is 1 where the views differ by noise, for neighbours are then no nearer than any others.
    """
    shares = np.ones(len(fst.classes_))
    for turn, label in enumerate(fst.classes_):
        if len(own := fst.vertices_[fst.vertices_of(label)]) > 2:
            near, far = (np.square(own[k:] - own[:-k]).sum(axis=1).mean() + 1e-12 for k in (1, 2))
            shares[turn] = np.clip((near / far) ** 2, 0.25, 1)  # ¼ on a smooth curve
    return shares
