"""How the shipped patch classifier and judges are made: from simulation alone, on one core."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, tee

import numpy as np
from tqdm import tqdm, trange

from geon_lab.primitives.recognizer import PrimitiveRecognizer
from geon_lab.primitives.solid_fitting.context_patches import ContextPatches
from geon_lab.primitives.solid_fitting.frame import Region
from geon_lab.primitives.solid_fitting.grouping import Explanation, SolidGrouping
from geon_lab.primitives.solid_fitting.judges import Evidence, Examples, Judges
from geon_lab.primitives.solid_fitting.patch_network import PatchNetwork
from geon_lab.primitives.stages import Scorer
from geon_lab.simulation.draws import any_turn
from geon_lab.simulation.household import assembly, cap
from geon_lab.simulation.scenes import SimulatedScene, make_solid, simulate, suspended_scene, wall
from geon_lab.simulation.tabletop import camera_pose, moved, view_from
from geon_lab.simulation.untidy import untidy_scene
from geon_lab.simulation.varied import random_misfit, random_sensor, varied_scene

TRAINING, CALIBRATION, SEGMENTING, HANGING = 1, 2, 3, 4  # streams of random numbers
# Where each round of the judges' training ends, as a share of the scenes. What comes before a
# judge depends on the others' decisions, so each round gathers examples under the last one's.
JUDGING_ROUNDS = (0.05, 0.2, 1.0)


def train(scenes: int = 12_000, rounds: int = 30, seed: int = 0) -> PrimitiveRecognizer:
    """Teach the patch classifier the four primitives, on scenes that are drawn and forgotten."""
    numbers = trange(scenes, desc="Simulating", leave=False, delay=2)
    first, second, third = tee((varied_scene(_rng(seed, TRAINING, i)) for i in numbers), 3)
    recognizer = PrimitiveRecognizer(
        patches=ContextPatches(per_part=14, per_background=14),
        classifier=PatchNetwork(rounds=rounds, random_state=seed),
    )
    images, part_maps = (scene.image for scene in first), (scene.part_map for scene in second)
    return recognizer.fit(images, part_maps, (scene.shapes for scene in third))


def calibrate(recognizer: PrimitiveRecognizer, scenes: int = 5000, seed: int = 0) -> None:
    """Train judges for a recogniser, so that a part's confidence is the chance that it is right.

    They learn from ``scenes`` (at least 100) of `mixed_scenes`, and as many `hanging_scenes`.
    """
    judges, start = None, 0
    for share in JUDGING_ROUNDS:
        numbers = range(start, start := round(share * scenes))
        mixed = mixed_scenes(tqdm(numbers, "Judging", leave=False, delay=2), seed, CALIBRATION)
        both = chain.from_iterable(zip(mixed, hanging_scenes(seed, numbers), strict=True))
        judges = Judges().fit(gather_examples(both, recognizer, judges))
    recognizer.set_params(grouping__judges=judges)


def mixed_scenes(numbers: Iterable[int], seed: int, stream: int) -> Iterator[SimulatedScene]:
    """Yield two untidy scenes to each tidy one, which brings small sensors and mid-air."""
    for i in numbers:
        rng = _rng(seed, stream, i)
        if i % 3:
            yield untidy_scene(rng)
        elif i % 9:
            yield varied_scene(rng, extra=random_misfit if i % 4 == 0 else None)
        else:
            sensor, size = random_sensor(rng), rng.uniform(0.07, 0.14)
            distance = sensor.camera.fx * size / rng.uniform(20, 45)  # pixels across a part
            pose = camera_pose(0, rng.uniform(5, 70), max(distance, 4 * size), size)
            yield view_from(pose, [part.solid for part in assembly(size, rng)], rng, sensor)


def hanging_scenes(seed: int, numbers: Iterable[int]) -> Iterator[SimulatedScene]:
    """Yield what tables seldom show: cones from below, and capped solids on their side."""
    for i in numbers:
        rng, shape = _rng(seed, HANGING, i), ("cone", "cylinder", "cone", "box")[i % 4]
        if i % 5:
            yield suspended_scene(shape, rng, random_sensor(rng))
            continue
        radius, height = rng.uniform([0.03, 0.06], [0.07, 0.18])
        shape = "box" if i % 3 == 0 else "cylinder"
        body = make_solid(shape, np.zeros(3), np.eye(3), [radius] * 2, height)
        top = cap(2 * radius, rng)
        lift = np.array([0, 0, height / 2 - top.mesh.vertices[:, 2].min()])
        top_solid = moved(top.solid, np.eye(3), lift)
        pose = any_turn(rng), np.array([0, 0, rng.uniform(0.55, 1.0)])
        solids = [moved(solid, *pose) for solid in (body, top_solid)]
        yield simulate(solids, [wall(1.4)], random_sensor(rng), rng)


def _rng(seed: int, stream: int, scene: int) -> np.random.Generator:
    return np.random.default_rng([seed, stream, scene])


class _Novices(Judges):
    """Judges with no experience, who gather the first examples. They keep all, and join nothing."""

    def probabilities(self, question: str, rows: Iterable[Evidence]) -> np.ndarray:
        """Return ½ for every row."""
        return np.array([0.5 for _ in rows])


def gather_examples(
    scenes: Iterable[SimulatedScene], scorer: Scorer, judges: Judges | None
) -> Examples:
    """Return each question's evidence and true answers, as they arise under these judges."""
    grouping = SolidGrouping(judges=judges or _Novices())
    examples: Examples = defaultdict(lambda: ([], []))
    for truth in scenes:
        for question, evidence, answer in _marked(grouping.explain(truth.image, scorer), truth):
            examples[question][0].append(evidence)
            examples[question][1].append(answer)
    return examples


def _marked(found: Explanation, truth: SimulatedScene) -> Iterator[tuple[str, Evidence, bool]]:
    """The scenes are small, so the working grid is the image itself."""
    things = truth.part_map.ravel()
    areas = np.bincount(things[np.isfinite(truth.image.depth).ravel()])

    def match(pixels: np.ndarray) -> tuple[int, float]:
        """The thing that most of the pixels show, and their intersection over union with it."""
        shared = np.bincount(things[pixels])
        k = int(shared.argmax())
        return k, shared[k] / (areas[k] + len(pixels) - shared[k])

    def shape_of(region: Region) -> str | None:
        k, overlap = match(region.pixels)
        return truth.shapes.get(k) if overlap >= 0.5 else None

    tried = [c for trial in found.trials for c in (*trial.pair, trial.union)]
    for candidate in dict.fromkeys([*found.candidates, *tried]):
        true_shape = shape_of(candidate.region)
        for shape, evidence in candidate.evidence.items():
            yield "is_part", evidence, shape == true_shape
    for trial in found.trials:
        first, second = (match(candidate.region.pixels)[0] for candidate in trial.pair)
        yield "is_one_thing", trial.evidence, first == second != 0
