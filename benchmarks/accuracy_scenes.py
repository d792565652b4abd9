"""Score find_primitives beside CGAL, and write the tables that notebook 11 and the docs quote.

Rows for a data set that is not on this machine are kept as they were, and so are CGAL's with
``--without-cgal``.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from uncropped import (
    GROUPS,
    Finder,
    edinburgh_scenes,
    score_frames,
    summarize_frames,
    uncropped_frames,
)
from untidy.scenes import untidy_scene

from geon_lab import find_primitives
from geon_lab.experiments.scenes import scene_sets
from geon_lab.experiments.scenes.scene_scores import score_scene, summarize
from geon_lab.experiments.tables import table_path

KINDS = scene_sets.SIMULATED | {"untidy": untidy_scene}
# Scenes of each kind, and how many of them (the first) CGAL is given too: it is slow.
COUNTS = {
    "tabletop": (500, 150),
    "suspended": (1000, 200),
    "varied": (500, 0),
    "misfits": (500, 0),
    "kinect": (60, 0),
    "realsense": (40, 0),
    "untidy": (300, 0),
}


OURS = {"geon_lab": lambda image, _: find_primitives(image)}


def score(scenes: Iterable[scene_sets.Labelled], finders: dict[str, Finder], shared: int) -> dict:
    scores = {method: [] for method in finders}
    for i, (image, *truth) in enumerate(scenes):
        for method, find in finders.items():
            if method in OURS or i < shared:
                scores[method].append(score_scene(find(image, truth[0]), *truth))
    return scores


def score_uncropped(finders: dict[str, Finder]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each group and method, and one for each of our parts on a scored object."""
    rows, our_parts = [], []
    for group in GROUPS:
        frames = list(uncropped_frames(group))
        for method, find in finders.items():
            if method == "CGAL" and group == "empty":
                continue  # it is told which planes are background, so its strays say little
            objects, parts = score_frames(frames, find)
            scores = summarize_frames(objects, parts, len(frames))
            rows.append({"set": group, "method": method, "scenes": len(frames), **scores})
            if method == "geon_lab" and len(objects):
                our_parts.append(parts[parts["scored"]])
    return pd.DataFrame(rows), pd.concat(our_parts)


def calibration(parts: pd.DataFrame) -> pd.DataFrame:
    bands = pd.cut(parts["confidence"], [0, 0.5, 0.8, 0.95, 1]).rename("band")
    columns = {"parts": ("right", "size"), "confidence": ("confidence", "mean")}
    return parts.groupby(bands, observed=True).agg(**columns, right=("right", "mean")).reset_index()


def write(path: Path, table: pd.DataFrame) -> None:
    if path.exists():
        earlier, keys = pd.read_csv(path), table.columns.intersection(["set", "method"]).tolist()
        is_new = earlier.set_index(keys).index.isin(table.set_index(keys).index)
        table = pd.concat([table, earlier[~is_new]])
    table.to_csv(path, index=False, float_format="%.4g")
    print(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-cgal", action="store_true")
    finders = dict(OURS)
    if not parser.parse_args().without_cgal:
        from cgal_peer import detect

        finders["CGAL"] = lambda image, labels: detect(image, labels)[0]
    results = {
        name: score(scene_sets.simulated_scenes(name, count, kinds=KINDS), finders, shared)
        for name, (count, shared) in COUNTS.items()
    }
    try:
        for split in ("learn", "test"):
            names = scene_sets.osd_names(split)
            results[f"osd {split}"] = score(map(scene_sets.osd_scene, names), finders, len(names))
        learn, test = results["osd learn"], results["osd test"]
        results["osd"] = {method: learn[method] + test[method] for method in learn}
    except FileNotFoundError:
        print("OSD is not here; `geon-lab download osd` fetches it.")
    try:
        results["edinburgh"] = score(edinburgh_scenes(), finders, 8)
    except FileNotFoundError:
        print("The Edinburgh views are not here; docs/object-models.md gives their source.")

    rows = [
        {"set": name, "method": method, "scenes": len(scores), **summarize(scores)}
        for name, methods in results.items()
        for method, scores in methods.items()
        if scores
    ]
    write(table_path("scene_accuracy"), pd.DataFrame(rows))
    parts = {
        name: pd.DataFrame([row for _, rows in results[name]["geon_lab"] for row in rows])
        for name in ("untidy", "osd")
        if name in results
    }
    try:
        table, parts["uncropped"] = score_uncropped(finders)
        write(table_path("scene_uncropped"), table)
    except FileNotFoundError:
        print("The uncropped frames are not here; docs/object-models.md gives their sources.")
    tables = [calibration(found).assign(set=name) for name, found in parts.items()]
    write(Path(__file__).parent / "tables/scene_calibration.csv", pd.concat(tables))


if __name__ == "__main__":
    main()
