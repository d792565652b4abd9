"""Score the view recogniser on photographs from ordinary rooms, and under changed conditions.

Run as ``benchmarks/run accuracy rooms``. It needs ``eth-80``, ``lab``, ``lights`` and COIL-100 in
the data folder's ``views``, and writes three committed tables.
"""

import copy
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from changes import CHANGES, OTHER_CHANGES, changed
from dinov2_tokens import dinov2, pretrained_features, uncut_tokens
from sklearn.metrics import pairwise_distances_argmin

from geon_lab.experiments.fst import turntable
from geon_lab.paths import data_folder
from geon_lab.sensors.photographs import Photographs, read_photographs
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.cutout import NetworkCutout
from geon_lab.trajectories.framing import frame_objects
from geon_lab.trajectories.light_proof import LightProofFeatures
from geon_lab.trajectories.light_proof.histograms import HistogramFeatures
from geon_lab.trajectories.recognizer import ViewRecognizer

TABLES = Path(__file__).parent / "tables"
N_VIEWS = 8  # of COIL, to learn from
NETWORK_STEP = 13  # DINOv2 is slow, so it and `pretrained()` see every 13th changed photograph
CALIBRATION_STEP = 7  # every 7th changed view of the learned objects goes to `calibrate`
CALIBRATED = ("tungsten", "side light", "light backdrop, shadow", "dim and noisy")
PLAIN, PEER = "threshold and plain histograms", "DINOv2, nearest view"


def chosen(photographs: Photographs, which: np.ndarray) -> Photographs:
    images, labels, angles = photographs
    return Photographs([images[k] for k in np.flatnonzero(which)], labels[which], angles[which])


def room_rows(photographs: Photographs) -> Iterator[dict]:
    """Learn every second view, and test on the others."""
    images, labels, _ = photographs
    remembered = {}

    def both(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if (key := used.tobytes()) not in remembered:
            cutout = NetworkCutout().partial_fit(*chosen(photographs, used)[:2])
            frames = frame_objects(images, uncut=True, cutout=cutout)
            features = LightProofFeatures().fit(frames[used], labels[used])
            remembered[key] = frames, features.transform(frames)
        return remembered[key]

    def joined(used: np.ndarray) -> np.ndarray:
        frames, histograms = both(used)
        ours = uncut_tokens(frames, images)
        return pretrained_features(ours, labels, used).join(ours, histograms)

    plain = HistogramFeatures().transform(frame_objects(images))
    methods = {
        PLAIN: lambda _: plain,
        "defaults": lambda used: both(used)[1],
        "pretrained": joined,
    }
    tokens = dinov2(images)[0]
    yield {"method": PEER} | turntable.nearest_view_scores(photographs, lambda _: tokens, None)
    for method, describe in methods.items():
        runs, halved = (
            turntable.active_runs(ViewRecognizer(), photographs, describe, None, every)
            for every in (1, 2)
        )
        yield {"method": method} | turntable.summarize(runs) | turntable.unknown_scores(halved)


def light_row(photographs: Photographs) -> dict:
    """Learn each object under one real lamp, and show it under the others."""
    turn = np.unique(photographs.angles)
    beliefs, truth = [], []
    for lamp in turn:
        images, labels, _ = chosen(photographs, photographs.angles == lamp)
        fitted = ViewRecognizer().fit(images, labels, np.zeros(len(labels)))
        others = chosen(photographs, photographs.angles != lamp)
        beliefs += map(fitted.observe, others.images)
        truth += list(others.labels)
    right = np.array([belief.label for belief in beliefs]) == truth
    known = np.array([belief.known for belief in beliefs])
    sure = known & [belief.confidence >= 0.95 for belief in beliefs]
    scores = {"accuracy": right.mean(), "flagged_at_first": 1 - known.mean()}
    return {"method": "defaults", "wrong_when_sure": 1 - right[sure].mean()} | scores


def one_look(named: np.ndarray, angles: np.ndarray, truth: Photographs) -> dict[str, float]:
    right = named == truth.labels
    return {"accuracy": right.mean(), "pose_error": angle_error(angles, truth.angles)[right].mean()}


def change_rows(coil: Photographs) -> Iterator[dict]:
    """Learn clean views, and test on changed ones; a row for each change, method and split."""
    images, labels, angles = coil
    clean = frame_objects(images, uncut=True, cutout=NetworkCutout())
    peer_tokens, our_tokens = dinov2(images)[0], uncut_tokens(clean, images)
    splits = []
    for used in turntable.training_masks(labels, angles, N_VIEWS):
        fitted = ViewRecognizer().fit(*chosen(coil, used))
        stage = pretrained_features(our_tokens, labels, used)
        joined = stage.join(our_tokens, fitted.features_.transform(clean))[used]
        pretrained = ViewRecognizer().fit_features(joined, labels[used], angles[used])
        splits.append((used, fitted, stage, pretrained))
    few = np.arange(len(labels)) % NETWORK_STEP == 0
    for name in CHANGES | OTHER_CHANGES:
        print(name, file=sys.stderr)
        test = Photographs(changed(images, name), labels, angles)
        frames = frame_objects(test.images, uncut=True, cutout=NetworkCutout())
        sample = chosen(test, few).images
        theirs, ours = dinov2(sample)[0], uncut_tokens(frames[few], sample)
        for used, fitted, stage, pretrained in splits:
            row, new = {"change": name, "main": name in CHANGES}, ~used[few]
            features, truth = fitted.features_.transform(frames), chosen(test, few & ~used)
            runs = turntable.runs_of(fitted, features, test, used).assign(split=0)
            yield row | {"method": "defaults"} | turntable.summarize(runs)
            nearest = pairwise_distances_argmin(theirs[new], peer_tokens[used])
            yield (
                row
                | {"method": PEER}
                | one_look(labels[used][nearest], angles[used][nearest], truth)
            )
            beliefs = map(pretrained.observe_features, stage.join(ours, features[few])[new])
            named, turned = zip(*((belief.label, belief.angle) for belief in beliefs), strict=True)
            yield (
                row | {"method": "pretrained"} | one_look(np.array(named), np.array(turned), truth)
            )


def calibration_rows(coil: Photographs) -> Iterator[dict]:
    """Learn every second object from clean views, and calibrate on a few changed ones."""
    images, labels, angles = coil
    training = next(turntable.training_masks(labels, angles, N_VIEWS))
    learned = np.isin(labels, pd.unique(labels)[::2])
    spent = ~training & (np.arange(len(labels)) % CALIBRATION_STEP == 0)
    fitted = ViewRecognizer().fit(*chosen(coil, training & learned))
    for name in CALIBRATED:
        test = Photographs(changed(images, name), labels, angles)
        calibrated = copy.deepcopy(fitted).calibrate(*chosen(test, spent & learned))
        features = fitted.describe(test.images)
        for method, recognizer in {"fit": fitted, "calibrate": calibrated}.items():
            runs = turntable.runs_of(recognizer, features, test, training | spent)
            yield {"change": name, "after": method} | turntable.unknown_scores(runs)


def write(name: str, table: pd.DataFrame) -> None:
    table.round(4).to_csv(TABLES / f"{name}.csv", index=False)
    print(table.round(3).to_string(index=False), flush=True)


def main() -> None:
    views = data_folder() / "views"
    coil_folder = turntable.coil_folders().get("COIL-100")
    if not coil_folder or not all((views / name).is_dir() for name in ("eth-80", "lab", "lights")):
        sys.exit(f"This needs eth-80, lab, lights and COIL-100 in {views}")
    rooms = {
        "ETH-80": room_rows(read_photographs(views / "eth-80")),
        "lab": room_rows(read_photographs(views / "lab", even_turn=True)),
        "lights": [light_row(read_photographs(views / "lights", even_turn=True))],
    }
    rows = [{"data": name} | row for name, scored in rooms.items() for row in scored]
    write("views_rooms", pd.DataFrame(rows))
    coil = read_photographs(coil_folder)
    write("views_calibrated", pd.DataFrame(calibration_rows(coil)))
    by_split = pd.DataFrame(change_rows(coil)).drop(columns="worst_split_accuracy")
    keys = ["change", "main", "method"]
    write("views_changes", by_split.groupby(keys, sort=False, as_index=False).mean())


if __name__ == "__main__":
    main()
