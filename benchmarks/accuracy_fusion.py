"""Score models from several depth views: built objects, registration, and the real scenes."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from real_views import read_views, scene_folders, score_real

import geon_lab as gl
from geon_lab.experiments.scenes.model_scores import (
    POSES,
    STANDS,
    TOUR,
    as_reported,
    score_model,
)
from geon_lab.geometry.poses import pose_errors
from geon_lab.simulation.built import BUILT, built_object
from geon_lab.simulation.draws import any_turn, turn
from geon_lab.simulation.scenes import make_solid
from geon_lab.simulation.tabletop import moved, view_from

OBJECTS, TABLES = 96, 100
STREAM = 200  # of random numbers; no setting was chosen on it
PLACED = (0.01, 1.0)  # metres and degrees
TABLE_FOLDER = Path(__file__).parent / "tables"


def fuse(solids: list, stands: list[int], rng: np.random.Generator) -> gl.SceneModel:
    scene = None
    for stand in stands:
        pose = as_reported(POSES[stand], rng) if scene else POSES[stand]
        scene = gl.find_primitives(view_from(POSES[stand], solids, rng).image, pose, scene)
    return scene


def crowded_table(rng: np.random.Generator) -> list:
    """Three to eight primitives, standing or lying, 2 cm or more apart."""
    placed = {}
    for shape in rng.choice(["box", "cone", "cylinder", "sphere"], rng.integers(3, 9)):
        rest = turn(np.pi / 2 * (shape != "cone" and rng.random() < 0.25), rng.uniform(0, 7))
        solid = make_solid(
            shape, np.zeros(3), rest, rng.uniform(0.02, 0.045, 2), rng.uniform(0.05, 0.14)
        )
        corners = solid.mesh().vertices
        reach = np.hypot(*corners.T[:2]).max()
        for place in rng.uniform(-0.19, 0.19, (50, 2)):
            if all(np.hypot(*(place - s.center[:2])) > reach + r + 0.02 for s, r in placed.items()):
                placed[moved(solid, np.eye(3), np.array([*place, -corners[:, 2].min()]))] = reach
                break
    return list(placed)


def pooled_scores(counts: list[dict[str, int]]) -> dict[str, float]:
    """Pool `score_model` over scenes, in per cent."""
    shares = {
        "whole": ("whole", "solids"),
        "precision": ("whole", "parts"),
        "measured": ("measured", "solids"),
        "joins": ("joined", "joins"),
        "exact": ("exact", "scenes"),
        "limits hold": ("held", "sizes"),
    }
    total = {name: sum(row[name] for row in counts) for name in counts[0]}
    return {name: 100 * total[a] / (total[b] or np.nan) for name, (a, b) in shares.items()}


def built_scores() -> pd.DataFrame:
    trials = {
        "one view, from 35°": ([STANDS.index((0, 35))], False, OBJECTS),
        "four views": (TOUR, False, OBJECTS),
        "four views, tilted any way": (TOUR, True, OBJECTS // 2),
    }
    rows = {}
    for name, (stands, is_tilted, count) in trials.items():
        counts = []
        for i in range(count):
            rng = np.random.default_rng([STREAM, i])
            kind = list(BUILT)[i % len(BUILT)]
            solids = built_object(kind, rng, any_turn(rng) if is_tilted else None)
            counts.append(score_model(fuse(solids, stands, rng), solids))
        rows[name] = {"objects": count} | pooled_scores(counts)
    return pd.DataFrame(rows).T.rename_axis("views")


def outcome(image: gl.RangeImage, pose: np.ndarray, scene: gl.SceneModel) -> tuple:
    """Register a view. Return how that went, and the scene after it."""
    with suppress(gl.InputError):
        scene = gl.find_primitives(image, after=scene)
        errors = np.array(pose_errors(scene.poses[-1], pose))
        return "placed" if all(errors <= PLACED) else "near" if errors[1] < 3 else "wrong", scene
    return "refused", scene


def registration_scores(real: dict) -> pd.DataFrame:
    outcomes = []
    for i in range(TABLES):
        rng, (a, b) = np.random.default_rng([STREAM, 1, i]), POSES[0:3:2]
        scenes = {"crowded tables": crowded_table(rng)}
        if i < TABLES // 2:
            scenes["built objects, most of them symmetric"] = built_object(list(BUILT)[i % 8], rng)
        for name, solids in scenes.items():
            first = gl.find_primitives(view_from(a, solids, rng).image, a)
            outcomes.append((name, outcome(view_from(b, solids, rng).image, b, first)[0]))
    for folder in real:
        first, *later = read_views(folder, refined=True)
        scene = gl.find_primitives(*first)
        for image, pose in later:
            result, scene = outcome(image, pose, scene)
            outcomes.append(("real", result))
    table = pd.crosstab(*np.transpose(outcomes), rownames=["scenes"])
    return table.reindex(columns=["placed", "near", "wrong", "refused"], fill_value=0)


def real_scores(real: dict) -> pd.DataFrame:
    rows = {}
    for folder, views in real.items():
        things, scene = pd.read_csv(folder / "objects.csv"), None
        alone = [score_real(gl.find_primitives(*view), things) for view in views]
        for image, pose in views:
            scene = gl.find_primitives(image, pose, scene)
        rows[folder.name, "one"] = pd.DataFrame(alone).mean()
        rows[folder.name, "all"] = pd.Series(score_real(scene, things))
    return pd.DataFrame(rows).T.rename_axis(["scene", "views"])


if __name__ == "__main__":
    real = {folder: read_views(folder) for folder in scene_folders()}
    tables = {"fusion_built": built_scores()}
    if real:
        tables |= {"fusion_real": real_scores(real), "fusion_poses": registration_scores(real)}
    else:
        print("The real scenes are not here; docs/references.md gives their sources.")
    for name, table in tables.items():
        table.to_csv(TABLE_FOLDER / f"{name}.csv", float_format="%.4g")
        print(table.round(2).to_string(), end="\n\n")
