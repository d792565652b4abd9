"""How this folder's stages are rebuilt from an older file, where they have changed since."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.storage import Migration
from geon_lab.trajectories.album import Album
from geon_lab.trajectories.checks import UNUSUAL, Featureless, SecondLook, Strangers
from geon_lab.trajectories.planning import BestViewPlanner
from geon_lab.trajectories.strangers import N_SECTORS
from geon_lab.trajectories.thresholding import ThresholdCutout


def _recognizer_1(parameters: dict[str, Any], learned: dict[str, Any]) -> BaseEstimator:
    """Three checks were part of every recogniser, also of the published one."""
    featureless, second_look, strangers = Featureless(), SecondLook(), Strangers()
    featureless.featureless_ = learned.pop("featureless_")
    calibrated = learned["calibrated_"]
    second_look.limit_ = (UNUSUAL * learned["residual_"]) ** 2 if calibrated else float("inf")
    strangers.spread_, strangers.max_misfit_ = learned["spread_"], learned.pop("max_misfit_")
    return _recognizer_2(
        parameters | {"checks": (Featureless(), SecondLook(), Strangers())},
        learned | {"checks_": (featureless, second_look, strangers)},
    )


def _recognizer_2(parameters: dict[str, Any], learned: dict[str, Any]) -> BaseEstimator:
    """Every recogniser thresholded, kept no pictures, and gave all views the same leeway."""
    from geon_lab.trajectories.recognizer import ViewRecognizer  # which imports this module

    for check in learned["checks_"]:
        if isinstance(check, Strangers):
            check.leeway_ = np.full((len(learned["classes_"]), N_SECTORS), check.spread_)
    recognizer = ViewRecognizer(**parameters, cutout=ThresholdCutout())
    recognizer.__dict__.update(learned, cutout_=ThresholdCutout(), album_=Album())
    return recognizer


def _best_view_planner(parameters: dict[str, Any], learned: dict[str, Any]) -> BaseEstimator:
    """It always gave up on a pose that no view could tell."""
    planner = BestViewPlanner(**parameters, give_up_above=70)
    planner.__dict__.update(learned)
    return planner


MIGRATIONS: dict[int, dict[str, Migration]] = {
    1: {"ViewRecognizer": _recognizer_1, "BestViewPlanner": _best_view_planner},
    2: {"ViewRecognizer": _recognizer_2},
}
