"""Test a fitted recogniser on its own views, each time without those that it is asked about."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.calibration import N_FOLDS
from geon_lab.trajectories.recognizer import ViewRecognizer

FEWEST_VIEWS = 3  # with fewer, what is left is no trajectory
COLUMNS = {"label": object, "angle": float, "answer": object, "known": bool, "error": float}


def left_out_answers(recognizer: ViewRecognizer) -> pd.DataFrame:
    """Return a row a view: its label and angle, and one look's answer, verdict and pose error."""
    fst = recognizer.fst_
    labels = fst.classes_[fst.owners_]
    place = np.arange(len(labels)) - np.searchsorted(fst.owners_, fst.owners_)  # within its turn
    testable = np.bincount(fst.owners_)[fst.owners_] >= FEWEST_VIEWS
    rows = []
    for fold in np.unique(place[testable] % N_FOLDS):
        out = testable & (place % N_FOLDS == fold)
        thinned = clone(recognizer).set_params(max_looks=1)  # so no time goes on planning turns
        thinned.fit_features(fst.vertices_[~out], labels[~out], fst.angles_[~out])
        for x, label, angle in zip(fst.vertices_[out], labels[out], fst.angles_[out], strict=True):
            belief = thinned.observe_features(x)
            rows.append(
                (label, angle, belief.label, belief.known, angle_error(belief.angle, angle))
            )
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
