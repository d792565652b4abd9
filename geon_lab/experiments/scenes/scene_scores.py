"""How well a scene model matches the truth: named, whole, tight and precision."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from geon_lab.geometry.solids import Box, Solid, Sphere
from geon_lab.primitives.scene_model import SceneModel

IGNORED = -1  # in a true part map: pixels that are left out of every count


def score_scene(
    scene: SceneModel,
    part_map: np.ndarray,
    shapes: Mapping[int, str],
    solids: Sequence[Solid] = (),
    least_pixels: int | None = None,
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return a row for each scored object, and one for each part that lies mostly on scored pixels.

    An object is scored if ``shapes`` names it as other than "other" and it covers ``least_pixels``:
    by default 300 in a small image, and 1,000 from 640×480 up. Background (0) is scored as no part.
    """
    if least_pixels is None:
        least_pixels = 1000 if part_map.size >= 640 * 480 else 300
    columns = scene.part_map.max(initial=0) + 1
    rows = max(part_map.max(), *shapes, 0) + 2  # the last row, −1, holds the ignored pixels
    pairs = (part_map.astype(int) % rows * columns + scene.part_map).ravel()
    counts = np.bincount(pairs, minlength=rows * columns).reshape(rows, columns)
    scored = [k for k, s in shapes.items() if s != "other" and counts[k].sum() >= least_pixels]
    on_scored = counts[[0, *scored]].sum(axis=0)
    parts = [part for part in scene.parts if part.id < columns]
    objects, matched = [], set()
    for k in scored:
        pixels_called: dict[str | None, int] = {None: counts[k, 0]}
        for part in parts:
            pixels_called[part.shape] = pixels_called.get(part.shape, 0) + counts[k, part.id]
        overlap = counts[k] / (counts[k].sum() + on_scored - counts[k])
        right = [part for part in parts if part.shape == shapes[k]]
        best = max(right, key=lambda part: overlap[part.id], default=None)
        iou = overlap[best.id] if best else 0.0
        row = {
            "object": k,
            "shape": shapes[k],
            "iou": iou,
            "whole": iou >= 0.5,
            "tight": iou >= 0.85,
        }
        row["named"] = max(pixels_called, key=pixels_called.__getitem__) == shapes[k]
        if best and iou >= 0.5:
            matched.add(best.id)
            row["part"] = best.id
            row |= fit_errors(best.solid, solids[k - 1]) if solids and best.solid else {}
        objects.append(row)
    return objects, [
        {"part": part.id, "confidence": part.confidence, "right": part.id in matched}
        for part in parts
        if 2 * on_scored[part.id] > counts[:, part.id].sum()
    ]


def fit_errors(found: Solid, true: Solid) -> dict[str, float]:
    """Return the errors of a fitted solid in millimetres and degrees."""
    errors = {"center_mm": 1000 * float(np.linalg.norm(found.center - true.center))}
    if isinstance(found, Box) and isinstance(true, Box):
        cosines = np.abs(true.rotation.T @ found.rotation)
        errors["edge_mm"] = 1000 * np.abs(found.size[cosines.argmax(axis=1)] - true.size).mean()
        errors["axis_degrees"] = np.degrees(np.arccos(min(cosines[2].max(), 1)))
    elif not isinstance(found, Box) and not isinstance(true, Box):
        errors["radius_mm"] = 1000 * abs(found.radius - true.radius)
        if not isinstance(found, Sphere) and not isinstance(true, Sphere):
            errors["height_mm"] = 1000 * abs(found.height - true.height)
            cosine = found.axis @ true.axis if true.shape == "cone" else abs(found.axis @ true.axis)
            errors["axis_degrees"] = np.degrees(np.arccos(np.clip(cosine, -1, 1)))
    return errors


def true_sizes(found: Solid, true: Solid) -> dict[str, float]:
    """Return a true solid's sizes, in metres, under the names that they have in a found one."""
    if isinstance(found, Box) and isinstance(true, Box):
        # Each edge is compared with the true one that runs the same way.
        _, same_way = linear_sum_assignment(np.abs(found.rotation.T @ true.rotation), maximize=True)
        edges = true.size[same_way][np.argsort(-found.size)]
        return {f"edge_{n}": edge for n, edge in enumerate(edges.tolist(), start=1)}
    return {name: getattr(true, name) for name in ("radius", "height") if hasattr(true, name)}


def summarize(scores: Sequence[tuple[list[dict], list[dict]]]) -> dict[str, float]:
    """Pool `score_scene` over scenes: the four scores in per cent, and the median errors."""
    objects = pd.DataFrame([row for rows, _ in scores for row in rows])
    right = [row["right"] for _, rows in scores for row in rows]
    summary: dict[str, float] = {"objects": len(objects)}
    summary |= (100 * objects.reindex(columns=["named", "whole", "tight"]).mean()).to_dict()
    summary["precision"] = 100 * np.mean(right) if right else np.nan
    return summary | objects.filter(regex="_mm|_degrees").median().to_dict()
