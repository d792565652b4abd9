"""Measure what the view recogniser's planner, likelihood and checks gain, by taking each out.

Run as ``benchmarks/run accuracy stages``. It needs ``eth-80`` and COIL-100 in the data folder.
"""

import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_rooms import chosen
from changes import changed
from sklearn.base import BaseEstimator

from geon_lab import ViewRecognizer, read_photographs
from geon_lab.experiments.fst import turntable
from geon_lab.experiments.fst.machined_parts import rendered_views, simulated_photographs
from geon_lab.paths import data_folder
from geon_lab.sensors.photographs import Photographs
from geon_lab.trajectories import GaussianNoise, SecondLook
from geon_lab.trajectories.angles import angle_error, wrap
from geon_lab.trajectories.checks import default_checks

SOCKETS = (11, 21)
KEPT = ["active_accuracy", "looks", "settled", "far_out_when_settled", "wrong_when_sure"]


class FarthestView(BaseEstimator):
    """The dullest planner: turn to the stored view that is farthest from all those seen."""

    def fit(self, fst, sigma):
        return self

    def next_turn(self, fst, belief):
        angles = fst.angles_[fst.owners_ == belief.trajectory]
        novelty = angle_error(angles[:, None], belief.seen_angles).min(axis=1)
        return float(wrap(angles[novelty.argmax()] - belief.angle))


def variants() -> Iterator[tuple[str, dict]]:
    yield "defaults", {}
    yield "the farthest unseen view", {"planner": FarthestView()}
    yield "GaussianNoise", {"likelihood": GaussianNoise()}
    yield "with SecondLook", {"checks": [*default_checks(), SecondLook()]}
    for out in map(type, default_checks()):
        others = [check for check in default_checks() if type(check) is not out]
        yield f"without {out.__name__}", {"checks": others}


def tests() -> Iterator[tuple[str, Photographs, Photographs | None, Photographs, np.ndarray]]:
    """Yield a name, what is learned, what calibrates, what is shown, and which of it is barred."""
    eth = read_photographs(data_folder() / "views/eth-80")
    eth = chosen(eth, np.isin(eth.labels, pd.unique(eth.labels)[::2]))
    used = next(turntable.training_masks(eth.labels, eth.angles, None))
    yield "ETH-80", chosen(eth, used), None, eth, used
    rolled = Photographs(changed(eth.images, "roll of 6°"), *eth[1:])
    few = chosen(eth, ~used & (np.arange(len(used)) % 4 == 1))
    yield "ETH-80, calibrated, then rolled", chosen(eth, used), few, rolled, used
    half = eth.angles <= 180
    yield "ETH-80, the unlearned half of a turn", chosen(eth, half), None, eth, half
    coil = read_photographs(turntable.coil_folders()["COIL-100"])
    coil = chosen(coil, (coil.angles % 15 == 0) & np.isin(coil.labels, pd.unique(coil.labels)[:20]))
    used, rolled = coil.angles % 45 == 0, changed(coil.images, "roll of 6°")
    yield "COIL-100, rolled", chosen(coil, used), None, Photographs(rolled, *coil[1:]), used
    rng = np.random.default_rng(0)
    few, shown = (simulated_photographs(n, rng, labels=SOCKETS) for n in (30, 72))
    yield "sockets, calibrated", rendered_views(6, labels=SOCKETS), few, shown, shown.angles < 0
    plain = np.pad(np.full((60, 40), 150.0), 20) + rng.normal(20, 3, (72, 100, 80))
    cans = Photographs(list(plain.astype(np.uint8)), np.zeros(72, int), np.arange(0, 360, 5.0))
    used = cans.angles % 10 == 0
    yield "a plain can", chosen(cans, used), None, cans, used


def rows() -> Iterator[dict]:
    for test, learned, calibration, shown, barred in tests():
        first = ViewRecognizer().fit(*learned)  # no variant changes the cut-out or the features
        features = first.describe(shown.images)
        for variant, stages in variants():
            fitted = copy.copy(first).set_params(**stages).fit_trajectories(first.fst_)
            if calibration:
                fitted.calibrate(*calibration)
            runs = turntable.runs_of(fitted, features, shown, barred).assign(split=0)
            scores = turntable.summarize(runs)
            yield {"test": test, "variant": variant} | {key: scores[key] for key in KEPT}


if __name__ == "__main__":
    table = pd.DataFrame(rows()).round(4)
    table.to_csv(Path(__file__).parent / "tables/views_stages.csv", index=False)
    print(table.to_string(index=False))
