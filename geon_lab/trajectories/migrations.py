"""How this folder's stages are rebuilt from an older file, where they have changed since."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.storage import Migration
from geon_lab.trajectories.album import Album
from geon_lab.trajectories.checks import UNUSUAL, Featureless, SecondLook, Strangers
from geon_lab.trajectories.checks.strangers import N_SECTORS
from geon_lab.trajectories.planning import BestViewPlanner, RivalPlanner
from geon_lab.trajectories.positions import Trajectories
from geon_lab.trajectories.thresholding import ThresholdCutout

Fields = dict[str, Any]


def migrations(recognizer: type[BaseEstimator]) -> dict[int, dict[str, Migration]]:
    """Return, for each older format, how to build the stages that have changed since."""
    steps = [_from_format_1, _from_format_2, _from_format_3]
    table: dict[int, dict[str, Migration]] = {
        k + 1: {"ViewRecognizer": partial(_rebuilt, recognizer, steps[k:])}
        for k in range(len(steps))
    }
    for stages in table.values():  # it gave up when only near angles were left as rivals
        stages["RivalPlanner"] = partial(_rebuilt, partial(RivalPlanner, nearby=0), [])
    # It always gave up on a pose that no view could tell.
    table[1]["BestViewPlanner"] = partial(_rebuilt, partial(BestViewPlanner, give_up_above=70), [])
    return table


def _rebuilt(
    make: Callable[..., BaseEstimator], steps: list[Callable], parameters: Fields, learned: Fields
) -> BaseEstimator:
    for step in steps:
        step(parameters, learned)
    stage = make(**parameters)
    vars(stage).update(learned)
    return stage


def _from_format_1(parameters: Fields, learned: Fields) -> None:
    """Three checks were part of every recogniser, also of the published one."""
    featureless, second_look, strangers = Featureless(), SecondLook(), Strangers()
    featureless.featureless_ = learned.pop("featureless_")
    calibrated = learned["calibrated_"]
    second_look.limit_ = (UNUSUAL * learned["residual_"]) ** 2 if calibrated else float("inf")
    strangers.spread_, strangers.max_misfit_ = learned["spread_"], learned.pop("max_misfit_")
    parameters["checks"] = Featureless(), SecondLook(), Strangers()
    learned["checks_"] = featureless, second_look, strangers


def _from_format_2(parameters: Fields, learned: Fields) -> None:
    """Every recogniser thresholded, kept no pictures, and gave all views the same leeway."""
    for check in learned["checks_"]:
        if isinstance(check, Strangers):
            check.leeway_ = np.full((len(learned["classes_"]), N_SECTORS), check.spread_)
    parameters["cutout"] = ThresholdCutout()
    learned.update(cutout_=ThresholdCutout(), album_=Album())


def _from_format_3(parameters: Fields, learned: Fields) -> None:
    """Each object had one position, photographed at angles that were taken as exact."""
    old = learned["fst_"]
    fst, n = Trajectories(), len(old.classes_)
    fst.__dict__.update(vars(old), labels_=old.classes_, objects_=np.arange(n), split_=0)
    fst.positions_, fst.rendered_ = np.full(n, ""), np.full(n, False)
    fst.angle_doubts_ = np.zeros(n)
    for check in learned["checks_"]:
        if isinstance(check, Strangers):  # fitting colours excused nothing
            check.far_, check.rendered_, check.has_twin_ = np.zeros(n), *np.full((2, n), False)
    learned.update(fst_=fst, render_features_=None)
