"""Simulated colour photographs of toys on a turntable, on black cloth or on a desk."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from geon_lab.sensors.photographs import Photographs
from geon_lab.simulation.meshes import slab
from geon_lab.simulation.raycast import RayCaster
from geon_lab.simulation.shading import PAINT, Surface, camera_axes, look, quantized, shade
from geon_lab.simulation.toys import TOYS, Piece

SIZE = 160  # pixels a side
EYE, AIM = np.array([0, -6.5, 2.7]), np.array([0, 0, 0.7])  # the camera's place and its target
SLOPES = np.linspace(-0.205, 0.205, SIZE)  # of the rays through the pixels
ROOM = [slab((0, 0, -1), (20, 20, 2)), slab((0, 2.8, 0), (20, 2, 20))]  # the desk and the wall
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
    """Photograph each toy at each angle, in RGB, with small changes in exposure and aim.

    The "tungsten" light is the studio's lamp but orange, and "window" is bluish and from the right.
    With ``desk`` the toy stands on wood before a pale wall, and otherwise on black cloth.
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
            images.append(quantized(noisy))
    return Photographs(images, np.repeat(names, len(turn)), np.tile(turn % 360, len(names)))


def _trace(
    pieces: list[Piece], caster: RayCaster, angle: float, aim: np.ndarray, light: str, desk: bool
) -> np.ndarray:
    spin = Rotation.from_euler("z", -angle, degrees=True).as_matrix()  # the room, as the toy has it
    spin, eye, (x, y, z) = spin.astype(np.float32), EYE.astype(np.float32), aim - EYE
    axes = camera_axes(*np.degrees([np.arctan2(-x, y), np.arctan2(-z, np.hypot(x, y))]))
    direction, tint = LIGHTS[light]
    lamp = 1000 * np.array(direction, np.float32) @ spin

    room = look(RayCaster(ROOM), eye, axes, SLOPES, SLOPES)
    turned = Surface(room.ids, *(vectors @ spin for vectors in room[1:]))
    lighting = shade(caster, turned, lamp, spin[2], PAINT)[0].reshape(SIZE, SIZE, 1)
    x, y, _ = room.points.T.reshape(3, SIZE, SIZE, 1)
    wood = (1 + 0.04 * np.sin(17 * y + 2 * np.sin(2 * x))) * WOOD
    backdrop = np.where(room.ids[..., None] == 1, wood, WALL) if desk else np.array(CLOTH)
    image = backdrop * ndimage.gaussian_filter(lighting, (2, 2, 0))  # a real lamp is no point

    toy = look(caster, eye @ spin, axes @ spin, SLOPES, SLOPES)
    paint, owners = np.zeros(toy.points.shape), toy.ids[toy.ids > 0]
    for number, piece in enumerate(pieces, start=1):
        paint[owners == number] = piece.colors_at(toy.points[owners == number])
    lighting, gloss = shade(caster, toy, lamp, spin[2], PAINT)
    image[toy.ids > 0] = paint * lighting + gloss
    return image * tint
