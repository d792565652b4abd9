"""Score the view recogniser on photographs from ordinary rooms, and under changed conditions.

Run as ``benchmarks/run accuracy rooms``. It needs ``eth-80``, ``lab`` and COIL-100 in the data
folder's ``views``, and writes three committed tables. With ``defaults`` after it, the rows that
need PyTorch stay as they are.
"""

import copy
import sys
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from accuracy_views import TABLES, write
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

ROOMS = {"ETH-80": "eth-80", "lab": "lab"}
N_VIEWS = 8  # of COIL, to learn from
NETWORK_STEP = 13  # DINOv2 is slow, so it and `pretrained()` see every 13th changed photograph
CALIBRATION_STEP = 7  # every 7th changed view of the learned objects goes to `calibrate`
CALIBRATED = ("tungsten", "side light", "light backdrop, shadow", "dim and noisy")
PLAIN, PEER = "threshold and plain histograms", "DINOv2, nearest view"


def chosen(photographs: Photographs, which: np.ndarray) -> Photographs:
    images, labels, angles = photographs
    return Photographs([images[k] for k in np.flatnonzero(which)], labels[which], angles[which])


def room_rows(photographs: Photographs, peers: bool = True) -> Iterator[dict]:
    """Learn every second view, and test on the others."""
    images, labels, _ = photographs
    remembered = {}

    def both(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if (key := used.tobytes()) not in remembered:
            cutout = NetworkCutout().partial_fit(*chosen(photographs, used)[:2])
            frames = frame_objects(images, uncut=peers, cutout=cutout)
            features = LightProofFeatures().fit(frames[used], labels[used])
            remembered[key] = frames, features.transform(frames)
        return remembered[key]

    def joined(used: np.ndarray) -> np.ndarray:
        frames, histograms = both(used)
        ours = uncut_tokens(frames, images)
        return pretrained_features(ours, labels, used).join(ours, histograms)

    plain = HistogramFeatures().transform(frame_objects(images))
    methods = {"defaults": lambda used: both(used)[1], PLAIN: lambda _: plain}
    if peers:
        methods["pretrained"], tokens = joined, dinov2(images)[0]
        yield {"method": PEER} | turntable.nearest_view_scores(photographs, lambda _: tokens, None)
    for method, describe in methods.items():
        runs, halved = (
            turntable.active_runs(ViewRecognizer(), photographs, describe, None, every)
            for every in (1, 2)
        )
        yield {"method": method} | turntable.summarize(runs) | turntable.unknown_scores(halved)


def one_look(answers: pd.DataFrame, truth: Photographs) -> dict[str, float]:
    right = answers["label"] == truth.labels
    named, errors = right & answers["known"], angle_error(answers["angle"], truth.angles)
    return {
        "accuracy": named.mean(),
        "nearest_right": right.mean(),
        "pose_error": errors[named].mean(),
    }


def change_rows(coil: Photographs, names: Iterable[str], peers: bool = True) -> Iterator[dict]:
    """Learn clean views, and test on changed ones; a row for each change, method and split."""
    images, labels, angles = coil
    splits = [
        (used, ViewRecognizer().fit(*chosen(coil, used)))
        for used in turntable.training_masks(labels, angles, N_VIEWS)
    ]
    for name in names:
        print(name, file=sys.stderr)
        test, row = Photographs(changed(images, name), labels, angles), {"change": name}
        frames = frame_objects(test.images, uncut=peers, cutout=NetworkCutout())
        row["main"] = name in CHANGES
        first = splits[0][1].features_  # the splits differ only in how they shrink the histograms
        histograms = first.shrinking_.inverse_transform(first.transform(frames))
        for used, fitted in splits:
            features = fitted.features_.shrinking_.transform(histograms)
            runs = turntable.runs_of(fitted, features, test, used)
            yield row | {"method": "defaults"} | turntable.summarize(runs.assign(split=0))
            if peers:
                yield from (row | more for more in network_rows(coil, test, frames, used, fitted))


def network_rows(
    coil: Photographs,
    test: Photographs,
    frames: np.ndarray,
    used: np.ndarray,
    fitted: ViewRecognizer,
) -> Iterator[dict]:
    """Score DINOv2 and `pretrained()` on a sample of one split's changed views."""
    images, labels, angles = coil
    few = np.arange(len(labels)) % NETWORK_STEP == 0
    sample, truth, new = chosen(test, few).images, chosen(test, few & ~used), ~used[few]
    nearest = pairwise_distances_argmin(dinov2(sample)[0][new], dinov2(images)[0][used])
    answers = {"label": labels[used][nearest], "angle": angles[used][nearest], "known": True}
    yield {"method": PEER} | one_look(pd.DataFrame(answers), truth)

    learned = chosen(coil, used)
    clean = frame_objects(learned.images, uncut=True, cutout=NetworkCutout())
    tokens, histograms = uncut_tokens(clean, learned.images), fitted.features_.transform
    stage = ViewRecognizer.pretrained().features.fit_tokens(tokens, learned.labels)
    pretrained = ViewRecognizer().fit_features(stage.join(tokens, histograms(clean)), *learned[1:])
    shown = stage.join(uncut_tokens(frames[few], sample), histograms(frames[few]))[new]
    answers = [(b.label, b.angle, b.known) for b in map(pretrained.observe_features, shown)]
    table = pd.DataFrame(answers, columns=["label", "angle", "known"])
    yield {"method": "pretrained"} | one_look(table, truth)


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


def main(only: str | None = None) -> None:
    views, peers = data_folder() / "views", only != "defaults"
    coil_folder = turntable.coil_folders().get("COIL-100")
    if not coil_folder or not all((views / name).is_dir() for name in ("eth-80", "lab")):
        sys.exit(f"This needs eth-80, lab and COIL-100 in {views}")
    for name, folder in ROOMS.items():
        rows = room_rows(read_photographs(views / folder, even_turn=name == "lab"), peers)
        write(TABLES / "views_rooms.csv", pd.DataFrame(rows).assign(data=name), ["data", "method"])
    coil = read_photographs(coil_folder)
    write(
        TABLES / "views_calibrated.csv", pd.DataFrame(calibration_rows(coil)), ["change", "after"]
    )
    keys = ["change", "main", "method"]
    by_split = pd.DataFrame(change_rows(coil, CHANGES | OTHER_CHANGES, peers))
    means = by_split.drop(columns="worst_split_accuracy").groupby(keys, as_index=False).mean()
    write(TABLES / "views_changes.csv", means, keys)


if __name__ == "__main__":
    main(*sys.argv[1:])
