"""Scenes of primitives, and their labelled range images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES, Box, Cone, Cylinder, Solid, Sphere
from geon_lab.simulation.draws import any_turn
from geon_lab.simulation.noise import Sensor, SR4000Model
from geon_lab.simulation.raycast import render

# The ranges from which a scene of one solid is drawn, in metres. The dissertation gives none.
DISTANCES, WALL_GAPS = (0.6, 1.3), (0.2, 0.5)
RADII, HEIGHTS = (0.04, 0.075), (0.10, 0.20)
OFF_CENTER = 0.06  # of the distance: the solid stays in view
MOST_TILT = 10.0  # degrees: nothing hangs quite straight, and no camera is quite level
PLATFORM_HEIGHT = 0.02  # metres; only its top matters, where the image is cut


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
    """Image ``solids`` before a ``backdrop`` of walls and tables, by default with an SR4000."""
    sensor = sensor or SR4000Model()
    hits = render([solid.mesh() for solid in (*solids, *backdrop)], sensor.camera)
    depth = sensor.measure(hits, np.random.default_rng(rng))
    part_map = np.where(hits.ids <= len(solids), hits.ids, 0)
    return SimulatedScene(RangeImage.from_depth(depth, sensor.camera, 1.0), part_map, list(solids))


def wall(distance: float) -> Box:
    """Return a wall that faces the camera from ``distance`` metres, and fills its view."""
    return Box(np.array([0, 0, distance + 0.05]), np.array([8 * distance, 8 * distance, 0.1]))


def make_solid(
    shape: str, center: np.ndarray, rotation: np.ndarray, radii: Sequence[float], height: float
) -> Solid:
    """Return any shape from one set of numbers. The rotation's third column is its axis.

    Only a box uses the second of the two radii: they are half of its width and depth.
    """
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
    distance = rng.uniform(*DISTANCES)
    center = np.array([*rng.uniform(-OFF_CENTER, OFF_CENTER, 2), 1]) * distance
    rotation = any_turn(rng)
    radii, height = rng.uniform(*RADII, 2).tolist(), rng.uniform(*HEIGHTS)
    solid = make_solid(shape, center, rotation, radii, height)
    return simulate([solid], [wall(distance + rng.uniform(*WALL_GAPS))], sensor, rng)


def upright_scene(
    shape: str,
    rng: np.random.Generator | int | None = None,
    sensor: Sensor | None = None,
    resting: bool = False,
) -> SimulatedScene:
    """Stand one solid upright before a wall, as the dissertation did (section 6.1.3).

    It is turned to any yaw, and pitched and rolled by up to `MOST_TILT`. If ``resting``, it is on a
    platform, which is trimmed away as in the dissertation, with a little of the solid's foot.
    """
    rng = np.random.default_rng(rng)
    distance = rng.uniform(*DISTANCES)
    center = np.array([*rng.uniform(-OFF_CENTER, OFF_CENTER, 2), 1]) * distance
    yaw, (pitch, roll) = rng.uniform(0, 360), rng.uniform(-MOST_TILT, MOST_TILT, 2)
    if resting:
        pitch, roll = abs(pitch), 0  # a level platform, below the camera
    # The quarter turn about x takes a solid's axis, z, to the image's up, −y.
    rotation = Rotation.from_euler("zxz", [yaw, 90 + pitch, roll], degrees=True).as_matrix()
    radii, height = rng.uniform(*RADII, 2).tolist(), rng.uniform(*HEIGHTS)
    solid = make_solid(shape, center, rotation, radii, height)
    backdrop = [wall(distance + rng.uniform(*WALL_GAPS))]
    if not resting:
        return simulate([solid], backdrop, sensor, rng)
    up, drop = rotation[:, 2], radii[0] if shape == "sphere" else height / 2
    platform = Cylinder(center - (drop + PLATFORM_HEIGHT / 2) * up, RADII[1], PLATFORM_HEIGHT, up)
    scene = simulate([solid, platform], backdrop, sensor, rng)
    above = np.cumsum((scene.part_map == 2).any(axis=1)) == 0  # the rows above the platform
    return SimulatedScene(RangeImage(scene.image.points[above]), scene.part_map[above], [solid])
