"""The numbered scenes that the networks learn from. Scenes that are scored use other streams."""

from collections.abc import Iterable, Iterator

import numpy as np

from geon_lab.simulation.draws import any_turn
from geon_lab.simulation.scenes import SimulatedScene, make_solid, simulate, suspended_scene, wall
from geon_lab.simulation.tabletop import camera_pose, moved, view_from
from geon_lab.simulation.varied import random_misfit, random_sensor, varied_scene
from untidy.household import assembly, cap
from untidy.scenes import untidy_scene

# Streams of random numbers; lesson 12 has the first.
CALIBRATION, SEGMENTING, HANGING, CROWDED = 2, 3, 4, 5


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
