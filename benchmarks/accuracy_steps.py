"""What each step of find_primitives is worth: take it out, and score the same frames again.

The judges are not trained again, so a loss is that of the step and of their reliance on it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy_scenes import KINDS
from uncropped import LEAST_PIXELS, uncropped_frames
from untidy.streams import hanging_scenes

from geon_lab import find_primitives
from geon_lab.experiments.scenes.scene_scores import IGNORED, score_scene, true_sizes
from geon_lab.experiments.scenes.scene_sets import (
    Labelled,
    labelled,
    osd_names,
    osd_scene,
    simulated_scenes,
)
from geon_lab.primitives.solid_fitting import grouping, measuring, naming, segmenting
from geon_lab.primitives.solid_fitting.bodies import Bounds
from geon_lab.primitives.solid_fitting.judges import Judges

SIMULATED = {"tabletop": 100, "suspended": 100, "untidy": 100}
TEST_SEED = 1  # the judges learned from the capped solids of seed 0
ASK_JUDGES = Judges.probabilities


def by_rule(question, rule):
    """Let a rule on the evidence stand in for one judge."""

    def probabilities(judges, asked, rows):
        if asked != question:
            return ASK_JUDGES(judges, asked, rows)
        return np.array([float(rule(row)) for row in rows])

    return patch.object(Judges, "probabilities", probabilities)


def segmenters_votes(namer, region, _):
    kinds = dict(zip(segmenting.KINDS, namer.frame.kinds(region.is_own), strict=True))
    kinds["background"] += kinds.pop("other")
    return kinds


def inliers_less_empty(evidence):
    odds, empty, *_ = evidence["fit"]
    return max(1 / (1 + np.exp(-odds)) - empty, 0)


def unchanged(_, candidates):
    return candidates, []


WITHOUT = {
    "nothing": nullcontext(),
    "the patch classifier": patch.object(naming.Namer, "votes", segmenters_votes),
    "splitting": patch.object(grouping, "split_segments", unchanged),
    "joining": patch.object(grouping, "join_pieces", unchanged),
    "the last fit": patch.object(measuring, "_as_seen", lambda body, *_: body.fit.model),
    "hidden sides": patch.object(
        measuring, "_bounds", lambda _, seen, *__: Bounds(seen, seen, seen)
    ),
    "the judge of parts": by_rule("is_part", inliers_less_empty),
    # Two pieces are one thing if their union is a likelier part than the larger is alone.
    "the judge of joins": by_rule("is_one_thing", lambda e: e["union"][0] > e["large"][0]),
}


def real_scenes() -> Iterator[Labelled]:
    yield from map(osd_scene, osd_names())
    for group in ("tables", "hots", "bins"):
        for _, image, labels, objects in uncropped_frames(group):
            labels = np.where(np.isfinite(image.depth), labels, IGNORED)
            yield Labelled(image, labels, objects["shape"].to_dict(), (), LEAST_PIXELS)


def counts_of(truth: Labelled) -> Counter:
    scene = find_primitives(truth.image)
    objects, parts = score_scene(scene, *truth[1:])
    counts = Counter(objects=len(objects), whole=sum(row["whole"] for row in objects))
    counts["false_parts"] = sum(not row["right"] for row in parts)
    for row in objects:
        if row["whole"] and truth.solids:
            part = scene.parts[row["part"] - 1]
            found = true_sizes(part.solid, part.solid)
            for name, true in true_sizes(part.solid, truth.solids[row["object"] - 1]).items():
                error = abs(found[name] - true) * (2 if name == "radius" else 1)
                counts["held"] += part.limits[name][0] <= true <= part.limits[name][1]
                counts["sizes"] += 1
                counts["sizes_within_5_mm"] += error <= 0.005
                counts["guessed"] += name in part.guessed
                counts["wrong_sizes"] += (
                    error > measuring.SIZE_PRECISION and name not in part.guessed
                )
    return counts


def score(scenes: Iterable[Labelled]) -> pd.DataFrame:
    totals, run_network = defaultdict(Counter), segmenting.run_network
    for truth in scenes:
        answers = {}  # the segmenter is the slow part, and mostly sees the same in every trial

        def remembered(path, maps, answers=answers):
            if (key := maps[3, ::2].tobytes()) not in answers:
                answers[key] = run_network(path, maps)
            return answers[key]

        for step, change in WITHOUT.items():
            with change, patch.object(segmenting, "run_network", remembered):
                totals[step].update(counts_of(truth))
    return pd.DataFrame(totals).T.rename_axis("without")


def main() -> None:
    simulated = (
        s for name, count in SIMULATED.items() for s in simulated_scenes(name, count, kinds=KINDS)
    )
    tables = {"real": score(real_scenes()), "simulated": score(simulated)}
    tables["capped"] = score(map(labelled, hanging_scenes(TEST_SEED, range(0, 400, 5))))
    table = pd.concat(tables, names=["set"]).astype("Int64")
    table.to_csv(Path(__file__).parent / "tables/scene_steps.csv")
    print(table.to_string())


if __name__ == "__main__":
    main()
