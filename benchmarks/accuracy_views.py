"""Score the view recognisers and their peers on COIL, and write the two committed tables.

Run as ``benchmarks/run accuracy views``. DINOv2 runs in bfloat16 on both sides, and its features
are kept in the user's cache folder, keyed on the pixels.
"""

import functools
import sys
from collections.abc import Iterator

import joblib
import numpy as np
import pandas as pd
import platformdirs

from geon_lab.experiments.fst import turntable
from geon_lab.experiments.tables import table_path
from geon_lab.sensors.photographs import Photographs, read_photographs
from geon_lab.trajectories.framing import FRAME, frame_objects
from geon_lab.trajectories.histograms import HistogramFeatures
from geon_lab.trajectories.likelihood import GaussianNoise
from geon_lab.trajectories.pretrained import PretrainedFeatures, network_tokens
from geon_lab.trajectories.recognizer import ViewRecognizer

VIEWS = (4, 8, 18, 36)
GUIDED_DESIGN = [f"obj{n}" for n in range(1, 11)]  # of COIL-100; all of COIL-20 did
memory = joblib.Memory(platformdirs.user_cache_path("geon_lab") / "benchmarks", verbose=0)
dinov2 = functools.partial(memory.cache(network_tokens), precision="bfloat16")


def score(photographs: Photographs, name: str) -> Iterator[tuple[dict, pd.DataFrame | None]]:
    """Yield each row of the table, with the runs behind it where the method has beliefs."""
    both = frame_objects(photographs.images, uncut=True)
    frames, uncut = both.reshape(len(both), 2, -1).swapaxes(0, 1)
    histograms = HistogramFeatures().transform(frames)
    tokens, _ = ours = dinov2(photographs.images)
    # COIL is cropped already, so an uncut frame is usually the photograph itself.
    squares = uncut.reshape(-1, FRAME, FRAME, 3)
    if not all(
        (a == np.atleast_3d(b)).all() for a, b in zip(squares, photographs.images, strict=True)
    ):
        ours = dinov2(squares)
    joined = PretrainedFeatures().join(ours, histograms)
    eigenspace = turntable.eigenspace_features(frames)

    recognizers = {
        "defaults": (ViewRecognizer(), lambda _: histograms),
        "pretrained": (ViewRecognizer(), lambda _: joined),
        "published": (ViewRecognizer.as_published(), eigenspace),
    }
    baselines = {
        "DINOv2, nearest view": (turntable.nearest_view_scores, lambda _: tokens),
        "our features, nearest view": (turntable.nearest_view_scores, lambda _: histograms),
        "SVM on our features": (turntable.svm_scores, lambda _: histograms),
        "SVM on KL features": (turntable.svm_scores, eigenspace),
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
            if name == "COIL-100":
                fresh = [table[~table["label"].isin(GUIDED_DESIGN)] for table in (runs, halved)]
                held_out = {"data": "COIL-100, held out", "objects": fresh[0]["label"].nunique()}
                yield row | held_out | {"method": method} | all_scores(*fresh), None
        if n_views <= 8:
            tempered = ViewRecognizer.as_published().set_params(
                likelihood=GaussianNoise("posterior")
            )
            runs = turntable.active_runs(tempered, photographs, eigenspace, n_views)
            yield row | {"method": "published, fitted σ"} | turntable.summarize(runs), runs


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
    pd.concat(reliabilities).round(4).to_csv(table_path("views_reliability"), index=False)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
