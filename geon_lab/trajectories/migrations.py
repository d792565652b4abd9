"""How this folder's stages are rebuilt from a file of format 1, where they have changed since."""

from typing import Any

from sklearn.base import BaseEstimator

from geon_lab.storage import Migration
from geon_lab.trajectories.checks import UNUSUAL, Featureless, SecondLook, Strangers
from geon_lab.trajectories.planning import BestViewPlanner


def _recognizer(parameters: dict[str, Any], learned: dict[str, Any]) -> BaseEstimator:
    """Three checks were part of every recogniser, also of the published one."""
    from geon_lab.trajectories.recognizer import ViewRecognizer  # which imports this module

    featureless, second_look, strangers = Featureless(), SecondLook(), Strangers()
    featureless.featureless_ = learned.pop("featureless_")
    calibrated = learned["calibrated_"]
    second_look.limit_ = (UNUSUAL * learned["residual_"]) ** 2 if calibrated else float("inf")
    strangers.spread_, strangers.max_misfit_ = learned["spread_"], learned.pop("max_misfit_")
    recognizer = ViewRecognizer(**parameters, checks=(Featureless(), SecondLook(), Strangers()))
    recognizer.__dict__.update(learned, checks_=(featureless, second_look, strangers))
    return recognizer


def _best_view_planner(parameters: dict[str, Any], learned: dict[str, Any]) -> BaseEstimator:
    """It always gave up on a pose that no view could tell."""
    planner = BestViewPlanner(**parameters, give_up_above=70)
    planner.__dict__.update(learned)
    return planner


FROM_FORMAT_1: dict[str, Migration] = {
    "ViewRecognizer": _recognizer,
    "BestViewPlanner": _best_view_planner,
}
