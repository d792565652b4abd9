"""Solids that stand, lie and are stacked on a table.

They are arranged in the table's frame (z up, the top at z = 0) and then moved into the camera's.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from geon_lab.geometry.solids import SHAPES, Box, Cone, Cylinder, Solid, Sphere
from geon_lab.simulation.noise import Sensor, StereoModel
from geon_lab.simulation.scenes import SimulatedScene, make_solid, simulate

TABLE = Box(np.array([0, 0, -0.02]), np.array([3.0, 3.0, 0.04]))
_TURNS = np.radians(np.arange(0, 360, 5))
_COMPASS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


def tabletop_scene(
    rng: np.random.Generator | int | None = None, sensor: Sensor | None = None
) -> SimulatedScene:
    """Put three or four solids on a table, 0.6 to 1.3 m away and seen from 20° to 50° above.

    Radii are 4 to 7.5 cm and heights 10 to 20 cm, whatever the shape. Some lie down, some are
    stacked, and some touch.
    """
    rng = np.random.default_rng(rng)
    upright = [
        make_solid(shape, np.zeros(3), np.eye(3), rng.uniform(0.04, 0.075, 2).tolist(), height)
        for shape in rng.choice(SHAPES, rng.integers(3, 5)).tolist()
        for height in [rng.uniform(0.10, 0.20)]
    ]
    solids = arrange(upright, rng)
    pose = viewpoint(solids, rng.uniform(0.7, 1.2), elevation=rng.uniform(20, 50))
    return simulate([moved(s, *pose) for s in solids], [moved(TABLE, *pose)], sensor, rng)


def camera_pose(
    azimuth: float, elevation: float, distance: float = 0.8, height: float = 0.08
) -> np.ndarray:
    """Return the camera-to-table pose that looks at a point ``height`` above the table's middle."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xz", [-90 - elevation, azimuth], degrees=True).as_matrix()
    pose[:3, 3] = [0, 0, height] - distance * pose[:3, 2]
    return pose


def view_from(
    pose: np.ndarray,
    solids: Sequence[Solid],
    rng: np.random.Generator | int | None = None,
    sensor: Sensor | None = None,
) -> SimulatedScene:
    """Image solids on the table from a `camera_pose`, by default with a Kinect."""
    back = np.linalg.inv(pose)
    *seen, table = (moved(solid, back[:3, :3], back[:3, 3]) for solid in (*solids, TABLE))
    return simulate(seen, [table], sensor or StereoModel(), rng)


def arrange(
    upright: Sequence[Solid], rng: np.random.Generator, widest_gap: float = 0.08
) -> list[Solid]:
    """Set down solids that stand at the origin: a quarter lie, and some go on top of others."""
    placed: list[Solid] = []
    flat_tops: list[Solid] = []
    yaw = 0.0
    for solid in upright:
        yaw = yaw if rng.random() < 0.25 else rng.choice(_TURNS)  # people line things up
        stacked, lying = bool(flat_tops) and rng.random() < 0.35, rng.random() < 0.25
        tilt = np.pi / 2 if lying else 0.0
        if lying and isinstance(solid, Cone):
            tilt += np.arctan2(solid.radius, solid.height)  # it rests on its slant
        solid = moved(solid, Rotation.from_euler("xz", [tilt, yaw]).as_matrix(), np.zeros(3))
        if stacked:
            below = flat_tops.pop(rng.integers(len(flat_tops)))
            place = below.center[:2] + rng.normal(0, 0.15, 2) * _reach(below).min()
            floor = _corners(below)[:, 2].max()
        else:
            gap = 0.0 if rng.random() < 0.25 else rng.uniform(0, widest_gap)
            place, floor = _slide_in(solid, placed, _COMPASS[rng.integers(len(_COMPASS))], gap), 0.0
        solid = moved(solid, np.eye(3), np.array([*place, floor - _corners(solid)[:, 2].min()]))
        if stacked and any(_overlap(solid, other) for other in placed):
            shift = _slide_in(solid, placed, _COMPASS[rng.integers(len(_COMPASS))], 0.0) - place
            solid, stacked = moved(solid, np.eye(3), np.array([*shift, -floor])), False
        placed.append(solid)
        if not stacked and (solid.shape == "box" or (type(solid) is Cylinder and not lying)):
            flat_tops.append(solid)
    return placed


def viewpoint(
    solids: Sequence[Solid], distance: float, elevation: float, roll: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rotation and shift into the frame of a camera that looks at the solids."""
    rotation = Rotation.from_euler("xz", [90 + elevation, roll], degrees=True).as_matrix()
    target = np.mean([solid.center for solid in solids] or [np.zeros(3)], axis=0)
    return rotation, np.array([0, 0, distance]) - rotation @ target


def moved(solid: Solid, rotation: np.ndarray, shift: np.ndarray) -> Solid:
    """Turn a solid about the origin, then shift it."""
    center = rotation @ solid.center + shift
    if isinstance(solid, Box):
        return replace(solid, center=center, rotation=rotation @ solid.rotation)
    if isinstance(solid, Sphere):
        return replace(solid, center=center)
    return replace(solid, center=center, axis=rotation @ solid.axis)


def _corners(solid: Solid) -> np.ndarray:
    return solid.mesh().vertices if isinstance(solid, Box) else solid.mesh(32).vertices


def _reach(solid: Solid) -> np.ndarray:
    """How far the footprint reaches from the centre towards each point of the compass."""
    return ((_corners(solid) - solid.center)[:, :2] @ _COMPASS.T).max(axis=0)


def _spacing(solid: Solid, other: Solid) -> np.ndarray:
    """For each compass direction u, the u·center beyond which ``solid`` is clear of ``other``."""
    return _COMPASS @ other.center[:2] + _reach(other) + np.roll(_reach(solid), len(_COMPASS) // 2)


def _overlap(solid: Solid, other: Solid) -> bool:
    above = _corners(solid)[:, 2].min() > _corners(other)[:, 2].max() - 1e-6
    return not above and bool(np.all(_COMPASS @ solid.center[:2] < _spacing(solid, other)))


def _slide_in(
    solid: Solid, placed: Sequence[Solid], direction: np.ndarray, gap: float
) -> np.ndarray:
    """Return the place along ``direction`` beyond which the solid is ``gap`` clear of the rest."""
    speed = _COMPASS @ direction
    ahead = speed > 0.05
    clear = [((_spacing(solid, other) + gap)[ahead] / speed[ahead]).min() for other in placed]
    return direction * max(clear, default=0.0)
