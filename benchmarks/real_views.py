"""Real scenes seen from several places, and their scores. None of them trains anything.

A scene is a folder of ``NN_depth.png``, with ``views.csv`` for the cameras and their poses, and
``objects.csv`` for the things' shapes, centres and known sizes. Where the poses were refined,
``views_source.csv`` has the source's own, and those are used.
"""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import geon_lab as gl
from geon_lab.experiments.scenes.scene_scores import true_sizes
from geon_lab.paths import data_folder

MATRIX = ["r00", "r01", "r02", "tx", "r10", "r11", "r12", "ty", "r20", "r21", "r22", "tz"]
NEAR = 0.06  # metres from a listed centre, or a third of the longest edge if that is more
SIZE_PRECISION = 0.01  # metres
SIZES = ["edge_1", "edge_2", "edge_3", "radius", "height"]


def scene_folders() -> list[Path]:
    return sorted(path.parent for path in (data_folder() / "range/multi").glob("*/views.csv"))


def read_views(folder: Path, refined: bool = False) -> list[tuple[gl.RangeImage, np.ndarray]]:
    """Return each view with its pose. The first pose is the refined one, as the centres' are."""
    tables = [pd.read_csv(path, dtype={"view": str}) for path in sorted(folder.glob("views*.csv"))]
    best, given = (
        np.array([[*row.reshape(3, 4), [0, 0, 0, 1]] for row in table[MATRIX].to_numpy()])
        for table in (tables[0], tables[0 if refined else -1])
    )
    images = [
        gl.RangeImage.from_depth(
            np.array(Image.open(folder / f"{row.view}_depth.png")),
            gl.Camera(row.fx, row.fy, row.cx, row.cy),
            row.depth_unit,
        )
        for row in tables[0].itertuples()
    ]
    return list(zip(images, best[0] @ np.linalg.inv(given[0]) @ given, strict=True))


def score_real(scene: gl.SceneModel, things: pd.DataFrame) -> dict[str, int]:
    """Give each part to the nearest listed thing, if it is near, and count what is right."""
    on: dict[int, list[gl.Part]] = {k: [] for k in things.index}
    reach = np.fmax(things["edge_1"] / 3, NEAR)
    for part in scene.parts:
        apart = np.linalg.norm(things[["x", "y", "z"]] - part.solid.center, axis=1) / reach
        if apart.min() < 1:
            on[apart.idxmin()].append(part)
    counts = dict.fromkeys(["primitives", "one part", "sized", "measured", "held", "false"], 0)
    for k, thing in things.iterrows():
        is_one = [part.shape for part in on[k]] == [thing["shape"]]
        counts["primitives"] += thing["shape"] != "other"
        counts["false"] += len(on[k]) * (thing["shape"] == "other")
        counts["one part"] += is_one
        known = thing[SIZES].dropna().to_dict()
        counts["sized"] += bool(known)
        if is_one and known:
            (part,) = on[k]
            sizes = true_sizes(part.solid, part.solid)
            # A box's true pose is not known, so any edge may be any.
            orders = permutations(sizes, len(known)) if thing["shape"] == "box" else [known]
            pairs = [list(zip(order, known.values(), strict=True)) for order in orders]
            counts["measured"] += any(
                all(abs(sizes[name] - true) <= SIZE_PRECISION for name, true in p) for p in pairs
            )
            counts["held"] += any(
                all(part.limits[name][0] <= true <= part.limits[name][1] for name, true in p)
                for p in pairs
            )
    return counts
