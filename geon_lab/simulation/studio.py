"""Simulated colour photographs of toys on a turntable, on black cloth or on a desk."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from geon_lab.sensors.photographs import Photographs
from geon_lab.simulation.raycast import RayCaster
from geon_lab.simulation.toys import TOYS, Piece

SIZE = 160  # pixels a side
EYE, AIM = np.array([0, -6.5, 2.7]), np.array([0, 0, 0.7])  # the camera's place and its target
HALF_VIEW = 0.205  # the tangent of half the field of view
DESK_EDGE = 1.8  # how far behind the toy the wall stands
CLOTH, WOOD, WALL = (0.07, 0.07, 0.08), (0.78, 0.62, 0.44), (0.86, 0.87, 0.85)
SENSOR_NOISE = 0.008  # of full scale
# The direction of each light's lamp, and its colour.
LIGHTS = {
    "studio": ((-0.45, -0.65, 0.62), (1.0, 1.0, 1.0)),
    "tungsten": ((-0.45, -0.65, 0.62), (1.15, 0.92, 0.6)),
    "window": ((0.85, -0.3, 0.42), (0.88, 1.0, 1.15)),
}


def toy_photographs(
    angles: Iterable[float],
    rng: np.random.Generator,
    toys: Iterable[str] = TOYS,
    light: str = "studio",
    desk: bool = False,
) -> Photographs:
    """Photograph each toy at each angle.

    Parameters
    ----------
    angles : iterable of float
        Degrees. Seen from above, a rising angle turns the toy clockwise.
    rng : numpy.random.Generator
        The source of the sensor's noise, and of small changes in exposure and aim.
    toys : iterable of str
        Their names; all ten by default.
    light : str
        "studio"; "tungsten", the same lamp but orange; or "window", bluish and from the right.
    desk : bool
        Whether the toy stands on a wooden desk before a pale wall, or else on black cloth.

    Returns
    -------
    Photographs
        RGB images, toy by toy.
    """
    turn, names = np.array(list(angles), float), list(toys)
    images = []
    for name in names:
        pieces = TOYS[name]()
        caster = RayCaster([piece.mesh for piece in pieces])
        for angle in turn:
            scene = _trace(pieces, caster, angle, AIM + rng.normal(0, 0.02, 3), light, desk)
            blurred = ndimage.gaussian_filter(scene, (0.6, 0.6, 0)) * rng.normal(1, 0.03)
            noisy = blurred + SENSOR_NOISE * rng.standard_normal(scene.shape, np.float32)
            images.append(np.rint(255 * noisy.clip(0, 1)).astype(np.uint8))
    return Photographs(images, np.repeat(names, len(turn)), np.tile(turn % 360, len(names)))


def _trace(
    pieces: list[Piece], caster: RayCaster, angle: float, aim: np.ndarray, light: str, desk: bool
) -> np.ndarray:
    """Follow a ray from each pixel, in the room's frame; ``spin`` leads to the toy's."""
    spin = Rotation.from_euler("z", angle, degrees=True).as_matrix()
    forward = (aim - EYE) / np.linalg.norm(aim - EYE)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    slopes = np.linspace(-HALF_VIEW, HALF_VIEW, SIZE)
    rays = forward + slopes[:, None] * right + slopes[:, None, None] * np.cross(forward, right)
    hits = caster.cast(spin @ EYE, rays @ spin.T)
    toy = hits.ids > 0

    to_desk, to_wall = -EYE[2] / rays[..., 2], (DESK_EDGE - EYE[1]) / rays[..., 1]
    points = EYE + np.where(toy, hits.depth, np.minimum(to_desk, to_wall))[..., None] * rays
    on_wall = (to_wall < to_desk)[..., None]
    normals = np.where(on_wall, (0, -1.0, 0), (0, 0, 1.0))
    facing = hits.normals[toy] @ spin
    normals[toy] = -facing * np.sign(np.sum(facing * rays[toy], axis=1, keepdims=True))

    grain = 1 + 0.04 * np.sin(17 * points[..., 1:2] + 2 * np.sin(2 * points[..., :1]))
    paint = np.where(on_wall, WALL, grain * WOOD) if desk else np.full(rays.shape, CLOTH)
    for number, piece in enumerate(pieces, start=1):
        paint[hits.ids == number] = piece.colors_at(points[hits.ids == number] @ spin.T)

    lamp, tint = map(np.array, LIGHTS[light])
    lit = (caster.cast((points + 0.01 * normals) @ spin.T, spin @ lamp).ids == 0).astype(float)
    lit = np.where(toy, lit, ndimage.gaussian_filter(lit, 2))  # a real lamp is no point
    halfway = (lamp - forward) / np.linalg.norm(lamp - forward)
    diffuse = 0.5 + 0.08 * normals[..., 2] + 0.5 * lit * (normals @ lamp).clip(0)
    gloss = 0.22 * toy * lit * (normals @ halfway).clip(0.5) ** 30
    return tint * (paint * diffuse[..., None] + gloss[..., None])
