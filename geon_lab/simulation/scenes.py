"""Scenes of primitives, and their labelled range images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES, Box, Cone, Cylinder, Solid, Sphere
from geon_lab.simulation.noise import Sensor, SR4000Model
from geon_lab.simulation.raycast import render


@dataclass(frozen=True, eq=False)
class SimulatedScene:
    """A range image with its truth: part k of ``part_map`` is ``solids[k - 1]``; 0 is no part."""

    image: RangeImage
    part_map: np.ndarray
    solids: Sequence[Solid]

    @property
    def shapes(self) -> dict[int, str]:
        """Each part's shape, by id."""
        return {k: solid.shape for k, solid in enumerate(self.solids, start=1)}


def simulate(
    solids: Sequence[Solid],
    backdrop: Sequence[Solid] = (),
    sensor: Sensor | None = None,
    rng: np.random.Generator | int | None = None,
) -> SimulatedScene:
    """Image ``solids`` before a ``backdrop`` of walls and tables, which are not parts."""
    sensor = sensor or SR4000Model()
    hits = render([solid.mesh() for solid in (*solids, *backdrop)], sensor.camera)
    depth = sensor.measure(hits, np.random.default_rng(rng))
    part_map = np.where(hits.ids <= len(solids), hits.ids, 0)
    return SimulatedScene(RangeImage.from_depth(depth, sensor.camera, 1.0), part_map, list(solids))


def wall(distance: float) -> Box:
    """Return a wall that faces the camera and fills its view."""
    return Box(np.array([0, 0, distance + 0.05]), np.array([8 * distance, 8 * distance, 0.1]))


def make_solid(
    shape: str, center: np.ndarray, rotation: np.ndarray, radii: Sequence[float], height: float
) -> Solid:
    """Return any shape from one set of numbers. Only a box uses the second of the two radii."""
    match shape:
        case "sphere":
            return Sphere(center, radii[0])
        case "cylinder":
            return Cylinder(center, radii[0], height, rotation[:, 2])
        case "cone":
            return Cone(center, radii[0], height, rotation[:, 2])
        case "box":
            return Box(center, np.array([2 * radii[0], 2 * radii[1], height]), rotation)
    raise ValueError(f"unknown shape {shape!r}: choose from {', '.join(SHAPES)}")


def suspended_scene(
    shape: str, rng: np.random.Generator | int | None = None, sensor: Sensor | None = None
) -> SimulatedScene:
    """Hang one solid, in any orientation, 0.6 to 1.3 m away and 0.2 to 0.5 m before a wall.

    Size, distance and pose are drawn alike for every shape, so none of them gives it away.
    """
    rng = np.random.default_rng(rng)
    distance = rng.uniform(0.6, 1.3)
    center = np.array([*rng.uniform(-0.06, 0.06, 2), 1]) * distance
    rotation = Rotation.random(rng=rng).as_matrix()
    radii, height = rng.uniform(0.04, 0.075, 2).tolist(), rng.uniform(0.10, 0.20)
    solid = make_solid(shape, center, rotation, radii, height)
    return simulate([solid], [wall(distance + rng.uniform(0.2, 0.5))], sensor, rng)
