"""Real frames that `geon-lab download` does not fetch, and their scores. None trains anything.

A group of uncropped frames is a folder of ``NAME_depth.png`` and ``NAME_label.png``, with
``frames.csv`` for the cameras and ``objects.csv`` for the objects' shapes and sizes.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from geon_lab.experiments.scenes.scene_scores import IGNORED, score_scene
from geon_lab.experiments.scenes.scene_sets import Labelled, read_depth_and_labels
from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.paths import data_folder
from geon_lab.primitives.scene_model import SceneModel
from geon_lab.primitives.solid_fitting.measuring import SIZE_PRECISION

GROUPS = ("tables", "hots", "bins", "empty")
LEAST_PIXELS = 1000  # with a return, for an object to be scored
EDGES = ["edge_1", "edge_2", "edge_3"]
EDINBURGH_CAMERA = Camera(518.858, 519.470, 324.582, 252.736, 640, 480)

Finder = Callable[[RangeImage, np.ndarray], SceneModel]


class UncroppedFrame(NamedTuple):
    """A frame, the id of the object at each pixel (0 is unlabelled), and a row for each object."""

    name: str
    image: RangeImage
    labels: np.ndarray
    objects: pd.DataFrame


def uncropped_frames(group: str) -> Iterator[UncroppedFrame]:
    """Read one group of frames from ``range/wild`` in the data folder."""
    folder = data_folder() / "range" / "wild" / group
    objects = pd.read_csv(folder / "objects.csv").replace({"shape": {"unscored": "other"}})
    for row in pd.read_csv(folder / "frames.csv").itertuples():
        depth, labels = read_depth_and_labels(f"wild/{group}/{row.frame}")
        image = RangeImage.from_depth(depth, Camera(row.fx, row.fy, row.cx, row.cy), row.depth_unit)
        own = objects[objects["frame"] == row.frame].set_index("id")
        yield UncroppedFrame(row.frame, image, labels, own)


def edinburgh_scenes() -> Iterator[Labelled]:
    """Yield eight Kinect views of three balls and a polyhedron, with no background."""
    for view in range(1, 16, 2):
        tenths, labels = read_depth_and_labels(f"edinburgh/view{view:02}")
        image = RangeImage.from_depth(tenths / 10_000, EDINBURGH_CAMERA)
        shapes = {1: "other", 2: "sphere", 3: "sphere", 4: "sphere"}
        yield Labelled(image, np.where(labels, labels, IGNORED), shapes, least_pixels=300)


def score_frames(frames: Iterable[UncroppedFrame], find: Finder) -> tuple[pd.DataFrame, ...]:
    """Return a row for each scored object, and a row for each part that ``find`` reports.

    ``find(image, labels)`` is given the labels only because CGAL must be told its tables.
    """
    objects, parts = [], []
    for name, image, labels, truth in frames:
        shapes, has_return = truth["shape"].to_dict(), np.isfinite(image.depth)
        scene, labels = find(image, labels), np.where(has_return, labels, IGNORED)
        rows, _ = score_scene(scene, labels, shapes, least_pixels=LEAST_PIXELS)
        shifted = find(image.crop(np.s_[1:], np.s_[1:]), labels[1:, 1:])
        again, _ = score_scene(shifted, labels[1:, 1:], shapes, least_pixels=1)
        whole_again, table = {row["object"] for row in again if row["whole"]}, scene.to_frame()
        guessed = {part.id: part.guessed for part in scene.parts}
        for row in rows:
            row |= {"frame": name, "flips": row["whole"] != (row["object"] in whole_again)}
            if row["whole"]:
                found, true = table.loc[row["part"]], truth.loc[row["object"]]
                row |= _sizes(found, true, guessed[row["part"]])
        objects += rows
        scored, right = [row["object"] for row in rows], {row.get("part") for row in rows}
        for part in scene.parts:
            under = labels[(scene.part_map == part.id) & has_return]
            is_stray, is_scored = (
                np.isin(under, ids).sum() > len(under) / 2 for ids in (0, scored)
            )
            row = {"frame": name, "shape": part.shape, "confidence": part.confidence}
            parts.append(row | {"stray": is_stray, "scored": is_scored, "right": part.id in right})
    return pd.DataFrame(objects), pd.DataFrame(parts)


def summarize_frames(objects: pd.DataFrame, parts: pd.DataFrame, frames: int) -> dict[str, float]:
    """Pool `score_frames`: shares in per cent, guessed sizes an object and strays a frame."""
    means = objects.reindex(columns=["whole", "flips", "sizes", "guessed"]).astype(float).mean()
    parts = parts.reindex(columns=["stray", "scored", "right"]).astype(bool)
    return {
        "objects": len(objects),
        **(100 * means[["whole", "flips", "sizes"]]).to_dict(),
        "precision": 100 * parts["right"][parts["scored"]].mean(),
        "guessed": means["guessed"],
        "strays": parts["stray"].sum() / frames,
    }


def _sizes(found: pd.Series, true: pd.Series, guessed: tuple[str, ...]) -> dict[str, float]:
    """Compare sizes where they are known. A box's true pose is not, so any edge may be any."""
    names = [name for name in (*EDGES, "radius", "height") if pd.notna(true.get(name))]
    if not names or found[names].isna().any():
        return {}
    orders = permutations(names) if names == EDGES else [tuple(names)]
    is_right = any(
        all(
            name in guessed
            or abs(found[name] - true[match]) * (2 if name == "radius" else 1) <= SIZE_PRECISION
            for name, match in zip(names, order, strict=True)
        )
        for order in orders
    )
    return {"sizes": is_right, "guessed": len(guessed)}
