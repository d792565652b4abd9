"""Scenes in which everything varies: the sensor, the sizes, the viewpoint and the surroundings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from geon_lab.geometry.camera import Camera
from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES, Box, Solid
from geon_lab.simulation.draws import any_turn, log_uniform
from geon_lab.simulation.noise import Sensor, SR4000Model, StereoModel
from geon_lab.simulation.other_shapes import Cup, Lump, Torus
from geon_lab.simulation.scenes import SimulatedScene, make_solid, simulate
from geon_lab.simulation.tabletop import arrange, moved, viewpoint

Maker = Callable[[float, np.random.Generator], Solid]


def varied_scene(
    rng: np.random.Generator | int | None = None,
    sensor: Sensor | None = None,
    extra: Maker | None = None,
) -> SimulatedScene:
    """Draw up to seven solids of about 4 to 60 cm: on a table or a floor, or in mid-air.

    ``extra(size, rng)`` makes a further kind of thing, upright at the origin, which then takes
    the place of about a third of the primitives.
    """
    rng = np.random.default_rng(rng)
    sensor = sensor or random_sensor(rng)
    size = log_uniform(0.045, 0.4, rng)
    count = rng.choice(8, p=[0.02, 0.2, 0.15, 0.18, 0.15, 0.12, 0.1, 0.08])
    upright = [
        (extra if extra and rng.random() < 0.35 else random_primitive)(
            size * log_uniform(0.7, 1.4, rng), rng
        )
        for _ in range(count)
    ]
    # Near enough for a typical solid to span an eighth to a half of the image's height.
    span = log_uniform(0.11, 0.5 if count < 3 else 0.33, rng) * 2 * sensor.camera.cy
    distance = float(np.clip(sensor.camera.fy * size / span, 0.15 + 2 * size, 3.0))
    solids = arrange(upright, rng, widest_gap=size * rng.uniform(0.1, 1))
    backdrop = []
    setting = rng.choice(["table", "floor", "bare", "air"], p=[0.38, 0.27, 0.07, 0.28])
    if setting == "air":
        solids = _scatter(upright, rng)
    elif setting != "bare":
        backdrop = _furniture(solids, setting == "table", rng)
    roll = rng.normal(0, 5) if rng.random() < 0.6 else rng.uniform(0, 360)
    rotation, shift = viewpoint(solids, distance, rng.triangular(10, 35, 90), roll)
    shift[:2] += rng.normal(0, 0.15, 2) * distance * sensor.camera.cy / sensor.camera.fy
    solids, backdrop = ([moved(s, rotation, shift) for s in group] for group in (solids, backdrop))
    if setting == "air" and rng.random() < 0.7:
        behind = max([s.center[2] for s in solids], default=distance) + size + rng.uniform(0, 0.6)
        tilt = Rotation.from_rotvec(rng.normal(0, 0.2, 3)).as_matrix()
        backdrop = [Box(np.array([0, 0, behind]), np.array([9, 9, 0.01]), tilt)]
    scene = simulate(solids, backdrop, sensor, rng)
    # No real sensor reports a flat floor as flat: bend the whole image a little.
    rows, columns = scene.image.shape
    waves = log_uniform(3, 25, rng)
    ends = zip(rng.uniform(0, waves, (2, 2)), (rows, columns), strict=True)
    down, across = (np.sin(np.linspace(start, stop, n)) for (start, stop), n in ends)
    bend = 1 + log_uniform(0.003, 0.1, rng) / waves * np.outer(down, across)[..., None]
    return replace(scene, image=RangeImage(scene.image.points * bend.astype(np.float32)))


def random_sensor(rng: np.random.Generator) -> Sensor:
    """Draw a small sensor of either kind, from nearly perfect to rather bad."""
    width, height = (176, 144) if rng.random() < 0.6 else (256, 192)
    focal = width / 2 / np.tan(np.radians(rng.uniform(35, 80)) / 2)
    camera = Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)
    if rng.random() < 0.55:
        noise = rng.uniform(0, 0.006) if rng.random() < 0.9 else rng.uniform(0.006, 0.015)
        return SR4000Model(noise, rng.random() < 0.8, 14, float(rng.choice([5.0, 10.0])), camera)
    return StereoModel(
        noise=log_uniform(0.0005, 0.004, rng),
        step=log_uniform(0.0005, 0.004, rng),
        window=rng.uniform(0.4, 1.6),
        holes=log_uniform(0.001, 0.08, rng),
        baseline=rng.uniform(0.02, 0.08),
        camera=camera,
    )


def random_primitive(size: float, rng: np.random.Generator) -> Solid:
    """Draw any primitive, squat or slender, among them thin books and open cups."""
    shape = str(rng.choice(SHAPES, p=[0.32, 0.23, 0.28, 0.17]))
    extents = size * np.exp(rng.normal([-0.15, -0.15, 0.15], 0.3))
    if shape in ("box", "cylinder") and rng.random() < 0.25:
        extents *= [1.3, 1.3, rng.uniform(0.15, 0.5)]
    width, depth, height = np.clip(extents, [0.035, 0.035, 0.02], 0.6).tolist()
    if shape == "cylinder" and rng.random() < 0.2:
        return Cup(np.zeros(3), width / 2, height, np.eye(3)[2])
    return make_solid(shape, np.zeros(3), np.eye(3), [width / 2, depth / 2], height)


def random_torus(size: float, rng: np.random.Generator) -> Solid:
    """Draw a ring, thin or fat."""
    return Torus(np.zeros(3), 0.65 * size, size * rng.uniform(0.25, 0.5), np.eye(3)[2])


def random_misfit(size: float, rng: np.random.Generator) -> Solid:
    """Draw something that no primitive fits."""
    if rng.random() < 0.3:
        return random_torus(size, rng)
    return Lump(np.zeros(3), 0.75 * size, int(rng.integers(2**31)))


def _scatter(upright: Sequence[Solid], rng: np.random.Generator) -> list[Solid]:
    turned = [moved(s, any_turn(rng), np.zeros(3)) for s in upright]
    placed: list[Solid] = []
    for solid in turned:
        direction = Rotation.random(rng=rng).apply([1, 0, 0])
        reach = [(s.mesh().vertices @ direction).max() for s in placed]
        clear = max(reach) - (solid.mesh().vertices @ direction).min() if placed else 0.0
        placed.append(moved(solid, np.eye(3), clear * direction))
    return placed


def _furniture(solids: Sequence[Solid], table: bool, rng: np.random.Generator) -> list[Solid]:
    """A table (perhaps with a floor below) or a floor, and up to two walls."""
    spread = max((np.abs(s.mesh().vertices[:, :2]).max() for s in solids), default=0.0)
    half = max(spread, 0.3) + rng.uniform(0.02, 0.35, 2)
    slabs = []
    if table:
        thickness = rng.uniform(0.002, 0.05)
        slabs.append(Box(np.array([0, 0, -thickness / 2]), np.array([*2 * half, thickness])))
    if not table or rng.random() < 0.6:
        level = -rng.uniform(0.4, 0.8) if table else 0.0
        slabs.append(Box(np.array([0, 0, level - 0.05]), np.array([8, 8, 0.1])))
        if rng.random() < 0.5:
            slabs.append(Box(np.array([0, half[1], 1]), np.array([8, 0.02, 4])))
        if rng.random() < 0.25:
            slabs.append(Box(np.array([half[0] + 0.2, 0, 1]), np.array([0.02, 2 * half[1], 4])))
    yaw = Rotation.from_euler("z", rng.uniform(-0.5, 0.5)).as_matrix()
    return [moved(slab, yaw, np.zeros(3)) for slab in slabs]
