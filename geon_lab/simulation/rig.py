"""A capture rig without the camera: frame after frame of one still scene, with amplitudes."""

from collections.abc import Iterator

import numpy as np

from geon_lab.geometry.range_image import RangeImage
from geon_lab.simulation.noise import SR4000Model
from geon_lab.simulation.raycast import render
from geon_lab.simulation.scenes import suspended_scene, upright_scene, wall

# Two things on the wall that spoil real captures, as rows and columns.
BLACK_CLOTH = np.s_[104:134, 8:34]
REFLECTOR = np.s_[12:20, 150:164]


def rig_frames(
    shape: str, count: int, rng: np.random.Generator | int | None = None, upright: bool = True
) -> Iterator[RangeImage]:
    """Hang a solid, upright or any way up, and yield frames that differ only in their noise."""
    rng, sensor = np.random.default_rng(rng), SR4000Model()
    (solid,) = (upright_scene if upright else suspended_scene)(shape, rng).solids
    hits = render([solid.mesh(), wall(solid.center[2] + 0.35).mesh()], sensor.camera)
    rays = sensor.camera.rays()
    albedo = np.ones(hits.depth.shape)
    albedo[BLACK_CLOTH], albedo[REFLECTOR] = 0.008, 100
    albedo[hits.ids == 1] = 1
    # amplitude ∝ albedo × cos(slant) / r², where r = z |ray| and cos(slant) = |n·ray| / |ray|
    falloff = np.abs(np.sum(hits.normals * rays, axis=-1)) / np.linalg.norm(rays, axis=-1) ** 3
    light = 6000 * albedo * falloff / hits.depth**2
    for _ in range(count):
        amplitude = np.minimum(rng.poisson(light), 0xFFFD).astype(np.uint16)
        # Noise grows as 1 / √light, and a saturated pixel reports full scale.
        depth = hits.depth + (sensor.measure(hits, rng) - hits.depth) / np.sqrt(albedo)
        depth[amplitude == 0xFFFD] = sensor.full_scale
        yield RangeImage(RangeImage.from_depth(depth, sensor.camera, 1.0).points, amplitude)
