"""Scores on turntable photographs: train on a few even views of each object, test on the rest."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin

from geon_lab.paths import data_folder
from geon_lab.sensors.photographs import Photographs
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.eigenspace import KLFeatures
from geon_lab.trajectories.recognizer import ViewRecognizer

MOST_LOOKS = 4
FAR_OUT = 10  # degrees: about three times the uncertainty at which a run is settled
CONFIDENCE_BINS = (0, 0.6, 0.8, 0.95, 0.999, 1)
UNCERTAINTY_BINS = (0, 1, 2, 4, 8, 16, 32, 64, 180)

# Given which photographs may be learned from, return the features of all of them.
Describe = Callable[[np.ndarray], np.ndarray]


def coil_folders() -> dict[str, Path]:
    """Return the COIL sets found in the data folder; the whole COIL-100 wins over a part of it."""
    names = {"coil-20-proc": "COIL-20", "coil-100-first20": "COIL-100", "coil-100": "COIL-100"}
    folders = ((name, data_folder() / "views" / folder) for folder, name in names.items())
    return {name: folder for name, folder in folders if folder.is_dir()}


def eigenspace_features(frames: np.ndarray) -> Describe:
    """Return the paper's features, whose basis is learned once for each training set."""
    return learned_features(KLFeatures(), frames, np.zeros(len(frames)))


def learned_features(features: Any, frames: np.ndarray, labels: np.ndarray) -> Describe:
    """Return any stage's features, which are fitted once for each training set."""
    remembered: dict[bytes, np.ndarray] = {}

    def describe(training: np.ndarray) -> np.ndarray:
        if (key := training.tobytes()) not in remembered:
            fitted = clone(features).fit(frames[training], labels[training])
            remembered[key] = fitted.transform(frames)
        return remembered[key]

    return describe


def training_masks(
    labels: np.ndarray, angles: np.ndarray, n_views: int | None
) -> Iterator[np.ndarray]:
    """Choose ``n_views`` even views an object, from 0, a third and two thirds of their spacing.

    Starting at 0° alone would flatter the scores: the objects were placed square to the camera.
    None takes every second view, from the first and then from the second.
    """
    if n_views is None:
        ranks = pd.Series(angles).groupby(labels).rank(method="first").to_numpy()
        yield from (ranks % 2 == 1, ranks % 2 == 0)
        return
    for third in range(3):
        training = np.zeros(len(labels), bool)
        for label in np.unique(labels):
            own = np.flatnonzero(labels == label)
            if len(own) <= n_views:
                raise ValueError(
                    f"{label} has {len(own)} views; training on {n_views} leaves none to test"
                )
            places = third * len(own) // (3 * n_views) + np.arange(n_views) * len(own) // n_views
            training[own[np.argsort(angles[own])][places]] = True
        yield training


def follow_turns(
    look: Callable[[Belief | None, float | None], Belief],
    choose: Callable[[Belief], float] | None = None,
    most_looks: int = 100,
) -> list[Belief]:
    """Run the active loop, with the planner's turns or those of ``choose``; return every belief."""
    beliefs = [look(None, None)]
    while (turn := beliefs[-1].next_turn) is not None and len(beliefs) < most_looks:
        beliefs.append(look(beliefs[-1], turn if choose is None else choose(beliefs[-1])))
    return beliefs


def active_runs(
    recognizer: ViewRecognizer,
    photographs: Photographs,
    describe: Describe,
    n_views: int | None,
    learn_every: int = 1,
) -> pd.DataFrame:
    """Train on each split, and start a run at every other view; return a row for each run.

    With ``learn_every=2``, every second object stays unlearned.
    """
    _, labels, angles = photographs
    learned = np.isin(labels, pd.unique(labels)[::learn_every])
    tables = []
    for split, training in enumerate(training_masks(labels, angles, n_views)):
        used = training & learned
        features = describe(used)
        fitted = clone(recognizer).fit_features(features[used], labels[used], angles[used])
        tables.append(runs_of(fitted, features, photographs, training).assign(split=split))
    return pd.concat(tables, ignore_index=True)


def runs_of(
    fitted: ViewRecognizer, features: np.ndarray, photographs: Photographs, barred: np.ndarray
) -> pd.DataFrame:
    """Start a run of a fitted recogniser at every view that is not barred, and show it no other."""
    starts = np.flatnonzero(~barred).tolist()
    return pd.DataFrame([_run(fitted, features, photographs, barred, start) for start in starts])


def nearest_view_scores(
    photographs: Photographs, describe: Describe, n_views: int | None
) -> dict[str, float]:
    """Score the usual recipe: answer with the label and angle of the nearest stored view."""
    _, labels, angles = photographs
    scores = []
    for training in training_masks(labels, angles, n_views):
        features = describe(training)
        nearest = pairwise_distances_argmin(features[~training], features[training])
        right = labels[training][nearest] == labels[~training]
        errors = angle_error(angles[training][nearest], angles[~training])
        scores.append({"accuracy": right.mean(), "pose_error": errors[right].mean()})
    return pd.DataFrame(scores).mean().to_dict()


def summarize(runs: pd.DataFrame) -> dict[str, float]:
    """Score some runs. An "unknown" is not named, and pose errors are of rightly named views."""
    right, sure = runs[runs["right"]], runs[runs["known_at_first"] & (runs["confidence"] >= 0.95)]
    settled = runs[runs["settled"]]
    return {
        "accuracy": runs["right"].mean(),
        "nearest_right": runs["nearest_right"].mean(),
        "worst_split_accuracy": runs.groupby("split")["right"].mean().min(),
        "pose_error": right["error"].mean(),
        "uncertainty": right["uncertainty"].mean(),
        "sure": len(sure) / len(runs),
        "wrong_when_sure": 1 - sure["right"].mean(),
        "active_accuracy": runs["finally_right"].mean(),
        "active_pose_error": runs.loc[runs["finally_right"], "final_error"].mean(),
        "looks": runs["looks"].mean(),
        "flagged_at_first": 1 - runs["known_at_first"].mean(),
        "flagged_at_last": 1 - runs["known"].mean(),
        "settled": len(settled) / len(runs),
        "far_out_when_settled": (
            ~settled["finally_right"] | (settled["final_error"] > FAR_OUT)
        ).mean(),
    }


def unknown_scores(runs: pd.DataFrame) -> dict[str, float]:
    """Score the verdict "unknown"."""
    return {
        "unknown_caught": 1 - runs.loc[~runs["learned"], "known"].mean(),
        "learned_flagged": 1 - runs.loc[runs["learned"], "known"].mean(),
    }


def reliability(runs: pd.DataFrame) -> pd.DataFrame:
    """Set the stated confidence against accuracy, and the stated uncertainty against error."""
    checks = {
        "confidence": (runs, "nearest_right", CONFIDENCE_BINS),
        "uncertainty": (runs[runs["right"]], "error", UNCERTAINTY_BINS),
    }
    tables = [
        chosen.groupby(pd.cut(chosen[stated], bins), observed=True)
        .agg(stated=(stated, "mean"), observed=(outcome, "mean"), count=(outcome, "size"))
        .assign(quantity=stated)
        for stated, (chosen, outcome, bins) in checks.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _run(
    recognizer: ViewRecognizer,
    features: np.ndarray,
    views: Photographs,
    training: np.ndarray,
    start: int,
) -> dict[str, object]:
    label = views.labels[start]
    own = np.flatnonzero(views.labels == label)
    own = own[np.argsort(views.angles[own])]
    shown = [start]

    def look(after: Belief | None, turn: float | None) -> Belief:
        if turn is not None:
            # Only the stored photographs exist, and showing a training view would be cheating.
            place = angle_error(views.angles[own], views.angles[shown[-1]] + turn).argmin()
            while training[own[place]]:
                place = (place + 1) % len(own)
            shown.append(own[place])
            turn = views.angles[shown[-1]] - views.angles[shown[-2]]
        return recognizer.observe_features(features[shown[-1]], after, turn)

    beliefs = follow_turns(look, most_looks=MOST_LOOKS)
    first, last = beliefs[0], beliefs[-1]
    return {
        "label": label,
        "learned": label in recognizer.classes_,
        "nearest_right": first.label == label,
        "right": first.known and first.label == label,
        "confidence": first.confidence,
        "error": float(angle_error(first.angle, views.angles[start])),
        "uncertainty": first.uncertainty,
        "finally_right": last.known and last.label == label,
        "final_error": float(angle_error(last.angle, views.angles[shown[-1]])),
        "known_at_first": first.known,
        "known": last.known,
        "settled": last.doubt is None,
        "looks": last.looks,
    }
