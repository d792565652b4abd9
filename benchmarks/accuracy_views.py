"""Score the view recognisers and their peers on COIL, and write the two committed tables.

Run as ``benchmarks/run accuracy views``.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from dinov2_tokens import dinov2, pretrained_features, uncut_tokens
from sklearn.svm import SVC

from geon_lab.experiments.fst import turntable
from geon_lab.experiments.tables import table_path
from geon_lab.sensors.photographs import Photographs, read_photographs
from geon_lab.trajectories.cutout import NetworkCutout
from geon_lab.trajectories.framing import frame_objects
from geon_lab.trajectories.light_proof import LightProofFeatures
from geon_lab.trajectories.likelihood import GaussianNoise
from geon_lab.trajectories.recognizer import ViewRecognizer

TABLES = Path(__file__).parent / "tables"
VIEWS = (4, 8, 18, 36)


def score(photographs: Photographs, name: str) -> Iterator[tuple[dict, pd.DataFrame | None]]:
    """Yield each row of the table, with the runs behind it where the method has beliefs."""
    images, labels, _ = photographs
    frames = frame_objects(images, uncut=True, cutout=NetworkCutout())  # COIL shows no room
    histograms = turntable.learned_features(LightProofFeatures(), frames, labels)
    (tokens, _), ours = dinov2(images), uncut_tokens(frames, images)
    eigenspace = turntable.eigenspace_features(frame_objects(images))

    def joined(used: np.ndarray) -> np.ndarray:
        return pretrained_features(ours, labels, used).join(ours, histograms(used))

    recognizers = {
        "defaults": (ViewRecognizer(), histograms),
        "pretrained": (ViewRecognizer(), joined),
        "published": (ViewRecognizer.as_published(), eigenspace),
    }
    baselines = {
        "DINOv2, nearest view": (turntable.nearest_view_scores, lambda _: tokens),
        "our features, nearest view": (turntable.nearest_view_scores, histograms),
        "SVM on our features": (svm_scores, histograms),
        "SVM on KL features": (svm_scores, eigenspace),
    }
    n_objects = len(set(photographs.labels))
    for n_views in VIEWS:
        row = {"data": name, "objects": n_objects, "views": n_views}
        for method, (scores, describe) in baselines.items():
            yield row | {"method": method} | scores(photographs, describe, n_views), None
        for method, (recognizer, describe) in recognizers.items():
            runs = turntable.active_runs(recognizer, photographs, describe, n_views)
            if method == "published":  # it has no verdict "unknown"
                yield row | {"method": method} | turntable.summarize(runs), runs
                continue
            halved = turntable.active_runs(recognizer, photographs, describe, n_views, 2)
            yield row | {"method": method} | all_scores(runs, halved), runs
        if n_views <= 8:
            tempered = ViewRecognizer.as_published().set_params(
                likelihood=GaussianNoise("posterior")
            )
            runs = turntable.active_runs(tempered, photographs, eigenspace, n_views)
            yield row | {"method": "published, fitted σ"} | turntable.summarize(runs), runs


def svm_scores(photographs: Photographs, describe: turntable.Describe, n_views: int) -> dict:
    """Score a support vector machine, which names the object and gives no angle."""
    _, labels, angles = photographs
    scores = []
    for training in turntable.training_masks(labels, angles, n_views):
        features = describe(training)
        svm = SVC(C=100).fit(features[training], labels[training])
        scores.append(svm.score(features[~training], labels[~training]))
    return {"accuracy": np.mean(scores)}


def all_scores(runs: pd.DataFrame, halved: pd.DataFrame) -> dict[str, float]:
    return turntable.summarize(runs) | turntable.unknown_scores(halved)


def main() -> None:
    folders = turntable.coil_folders()
    if len(folders) < 2:
        sys.exit("This needs both sets: geon-lab download coil-20, then geon-lab download coil-100")
    rows, reliabilities = [], []
    for name, folder in folders.items():
        for row, runs in score(read_photographs(folder), name):
            rows.append(row)
            print(name, row["views"], row["method"], file=sys.stderr)
            if runs is not None:
                keys = {key: row[key] for key in ("data", "views", "method")}
                reliabilities.append(turntable.reliability(runs).assign(**keys))
    table = pd.DataFrame(rows).sort_values(["data", "views"], kind="stable").round(4)
    table.to_csv(table_path("views"), index=False)
    pd.concat(reliabilities).round(4).to_csv(TABLES / "views_reliability.csv", index=False)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
