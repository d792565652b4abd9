"""Score the view recognisers and their peers on COIL, and write the two committed tables.

Run as ``benchmarks/run accuracy views``. With ``defaults`` after it, and perhaps some numbers of
views, only those rows are measured again, which needs no PyTorch.
"""

import sys
from collections.abc import Iterator, Sequence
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


def score(
    photographs: Photographs, name: str, counts: Sequence[int] = VIEWS, peers: bool = True
) -> Iterator[tuple[dict, pd.DataFrame | None]]:
    """Yield each row of the table, with the runs behind it where the method has beliefs."""
    images, labels, _ = photographs
    frames = frame_objects(images, uncut=peers, cutout=NetworkCutout())  # COIL shows no room
    histograms = turntable.learned_features(LightProofFeatures(), frames, labels)
    recognizers, baselines = {"defaults": (ViewRecognizer(), histograms)}, {}
    if peers:
        (tokens, _), ours = dinov2(images), uncut_tokens(frames, images)
        eigenspace = turntable.eigenspace_features(frame_objects(images))

        def joined(used: np.ndarray) -> np.ndarray:
            return pretrained_features(ours, labels, used).join(ours, histograms(used))

        tempered = ViewRecognizer.as_published().set_params(likelihood=GaussianNoise("posterior"))
        recognizers |= {
            "pretrained": (ViewRecognizer(), joined),
            "published": (ViewRecognizer.as_published(), eigenspace),
            "published, fitted σ": (tempered, eigenspace),
        }
        baselines = {
            "DINOv2, nearest view": (turntable.nearest_view_scores, lambda _: tokens),
            "our features, nearest view": (turntable.nearest_view_scores, histograms),
            "SVM on our features": (svm_scores, histograms),
            "SVM on KL features": (svm_scores, eigenspace),
        }
    for n_views in counts:
        row = {"data": name, "objects": len(set(labels)), "views": n_views}
        for method, (scores, describe) in baselines.items():
            yield row | {"method": method} | scores(photographs, describe, n_views), None
        for method, (recognizer, describe) in recognizers.items():
            if "fitted" in method and n_views > 8:
                continue
            runs = turntable.active_runs(recognizer, photographs, describe, n_views)
            scores = turntable.summarize(runs)
            if "published" not in method:  # that has no verdict "unknown"
                halved = turntable.active_runs(recognizer, photographs, describe, n_views, 2)
                scores |= turntable.unknown_scores(halved)
            yield row | {"method": method} | scores, runs


def svm_scores(photographs: Photographs, describe: turntable.Describe, n_views: int) -> dict:
    """Score a support vector machine, which names the object and gives no angle."""
    _, labels, angles = photographs
    scores = []
    for training in turntable.training_masks(labels, angles, n_views):
        features = describe(training)
        svm = SVC(C=100).fit(features[training], labels[training])
        scores.append(svm.score(features[~training], labels[~training]))
    return {"accuracy": np.mean(scores)}


def write(path: Path, rows: pd.DataFrame, keys: list[str]) -> None:
    """Put rows in a table, in place of those that agree with them in these columns."""
    old = pd.read_csv(path)
    kept = old[~old.set_index(keys).index.isin(rows.set_index(keys).index)]
    table = pd.concat([kept, rows]).sort_values(keys, kind="stable")
    table.round(4).to_csv(path, index=False)
    print(rows.round(3).to_string(index=False), flush=True)


def main(only: str | None = None, *counts: str) -> None:
    folders = turntable.coil_folders()
    if len(folders) < 2:
        sys.exit("This needs both sets: geon-lab download coil-20, then geon-lab download coil-100")
    keys, views = ["data", "views", "method"], [*map(int, counts)] or VIEWS
    for name, folder in folders.items():
        for row, runs in score(read_photographs(folder), name, views, only != "defaults"):
            write(table_path("views"), pd.DataFrame([row]), keys)
            if runs is not None:
                bins = turntable.reliability(runs).assign(**{key: row[key] for key in keys})
                write(TABLES / "views_reliability.csv", bins, keys)


if __name__ == "__main__":
    main(*sys.argv[1:])
