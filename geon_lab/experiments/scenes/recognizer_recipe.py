"""How the shipped recogniser is made: from simulation alone, on one core."""

from itertools import tee

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import trange

from geon_lab.experiments.scenes.scene_scores import score_scene
from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.grouping import SolidGrouping
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.simulation.varied import random_misfit, varied_scene

TRAINING, CALIBRATION = 1, 2  # streams of random numbers


def train(scenes: int = 12_000, rounds: int = 30, seed: int = 0) -> PrimitiveRecognizer:
    """Teach the classifier the four primitives, on scenes that are drawn, used and forgotten."""
    numbers = trange(scenes, desc="Simulating", leave=False, delay=2)
    first, second, third = tee((varied_scene(_rng(seed, TRAINING, i)) for i in numbers), 3)
    recognizer = PrimitiveRecognizer(
        patches=ContextPatches(per_part=14, per_background=14),
        classifier=PatchNetwork(rounds=rounds, random_state=seed),
    )
    return recognizer.fit(
        (scene.image for scene in first),
        (scene.part_map for scene in second),
        (scene.shapes for scene in third),
    )


def calibrate(recognizer: PrimitiveRecognizer, scenes: int = 1500, seed: int = 0) -> None:
    """Make a part's confidence the probability that it is right, on new scenes.

    Right means the true shape and an intersection over union of at least a half. Every second
    scene holds things that no primitive fits.
    """
    everything = SolidGrouping(
        **recognizer.stage("grouping").get_params() | {"least_confidence": 0}
    )
    clues, right = [], []
    for i in trange(scenes, desc="Calibrating", leave=False, delay=2):
        truth = varied_scene(_rng(seed, CALIBRATION, i), extra=random_misfit if i % 2 else None)
        found, evidence = everything.explain(truth.image, recognizer)
        _, rows = score_scene(found, truth.part_map, truth.shapes, least_pixels=1)
        matched = {row["part"] for row in rows if row["right"]}
        clues += evidence
        right += [part.id in matched for part in found.parts]
    regression = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
    weights = regression.fit(clues, right).coef_[0]
    recognizer.set_params(grouping__calibration=tuple(weights.round(3).tolist()))


def _rng(seed: int, stream: int, scene: int) -> np.random.Generator:
    return np.random.default_rng([seed, stream, scene])
