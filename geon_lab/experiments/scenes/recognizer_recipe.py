"""How the shipped patch classifier and judges are made: from simulation alone, on one core."""

from collections.abc import Iterable, Iterator
from itertools import chain, tee

import numpy as np
from tqdm import trange

from geon_lab.experiments.scenes.judge_training import gather_examples
from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.judges import Judges
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.simulation.draws import any_turn
from geon_lab.simulation.household import cap
from geon_lab.simulation.scenes import SimulatedScene, make_solid, simulate, suspended_scene, wall
from geon_lab.simulation.tabletop import moved
from geon_lab.simulation.untidy import untidy_scene
from geon_lab.simulation.varied import random_misfit, random_sensor, varied_scene

TRAINING, CALIBRATION, SEGMENTING, HANGING = 1, 2, 3, 4  # streams of random numbers
# Where each round of the judges' training ends, as a share of the scenes. What comes before a
# judge depends on the others' decisions, so each round gathers examples under the last one's.
JUDGING_ROUNDS = (0.05, 0.2, 1.0)


def train(scenes: int = 12_000, rounds: int = 30, seed: int = 0) -> PrimitiveRecognizer:
    """Teach the patch classifier the four primitives, on scenes that are drawn and forgotten.

    Parameters
    ----------
    scenes : int
        How many `varied_scene` draws.
    rounds : int
        Passes over their patches.
    seed : int

    Returns
    -------
    PrimitiveRecognizer
        Fitted, with the shipped segmenter and judges.
    """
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


def calibrate(recognizer: PrimitiveRecognizer, scenes: int = 5000, seed: int = 0) -> None:
    """Train judges for a recogniser, so that a part's confidence is the chance that it is right.

    Right means the true shape and an intersection over union of at least a half.

    Parameters
    ----------
    recognizer : PrimitiveRecognizer
        Fitted. Its grouping stage gets the new judges.
    scenes : int
        How many scenes of `mixed_scenes`, at least 100. As many small `hanging_scenes` join them.
    seed : int
    """
    judges, start = None, 0
    for share in JUDGING_ROUNDS:
        numbers = trange(
            start, start := round(share * scenes), desc="Judging", leave=False, delay=2
        )
        both = zip(
            mixed_scenes(numbers, seed, CALIBRATION),
            hanging_scenes(seed, numbers.iterable),
            strict=True,
        )
        examples = gather_examples(chain.from_iterable(both), recognizer, judges)
        judges = Judges().fit(examples)
    recognizer.set_params(grouping__judges=judges)


def mixed_scenes(numbers: Iterable[int], seed: int, stream: int) -> Iterator[SimulatedScene]:
    """Yield three untidy scenes to each varied one, which brings small sensors and mid-air."""
    for i in numbers:
        rng, extra = _rng(seed, stream, i), None if i % 12 else random_misfit
        yield untidy_scene(rng) if i % 4 else varied_scene(rng, extra=extra)


def hanging_scenes(seed: int, numbers: Iterable[int]) -> Iterator[SimulatedScene]:
    """Yield what tables seldom show: cones from below, and capped solids on their side."""
    for i in numbers:
        rng, shape = _rng(seed, HANGING, i), ("cone", "cylinder", "cone", "box")[i % 4]
        if i % 5:
            yield suspended_scene(shape, rng, random_sensor(rng))
            continue
        radius, height = rng.uniform([0.03, 0.06], [0.07, 0.18])
        body = make_solid(
            "box" if i % 3 == 0 else "cylinder", np.zeros(3), np.eye(3), [radius] * 2, height
        )
        top = cap(2 * radius, rng)
        top_solid = moved(
            top.solid, np.eye(3), np.array([0, 0, height / 2 - top.mesh.vertices[:, 2].min()])
        )
        pose = any_turn(rng), np.array([0, 0, rng.uniform(0.55, 1.0)])
        yield simulate(
            [moved(s, *pose) for s in (body, top_solid)], [wall(1.4)], random_sensor(rng), rng
        )


def _rng(seed: int, stream: int, scene: int) -> np.random.Generator:
    return np.random.default_rng([seed, stream, scene])
