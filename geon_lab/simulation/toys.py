"""Ten painted toys to photograph. Each stands on z = 0, faces +x, and is about 2 units across."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geon_lab.geometry.solids import Mesh, mesh_from_rings
from geon_lab.simulation.meshes import loft, placed, rounded_box, slab, tube

Color = tuple[int, int, int]
Region = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # of x, y and z

RED, ORANGE, YELLOW = (205, 45, 40), (240, 130, 30), (245, 205, 50)
GREEN, TEAL, BLUE, SKY = (60, 150, 70), (40, 160, 165), (50, 90, 195), (150, 200, 230)
PURPLE, PINK, CLAY = (135, 75, 170), (240, 140, 175), (180, 95, 60)
WHITE, CREAM, CHARCOAL = (240, 240, 235), (235, 215, 170), (75, 72, 78)
ON_ITS_SIDE = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # lays the z axis along y


class Piece(NamedTuple):
    """A mesh of one colour, with marks that are painted over it in order."""

    mesh: Mesh
    color: Color
    marks: tuple[tuple[Color, Region], ...] = ()

    def colors_at(self, points: np.ndarray) -> np.ndarray:
        """Return the paint at some points of the surface, from 0 to 1."""
        colors = np.tile(self.color, (len(points), 1))
        for color, region in self.marks:
            colors[region(*points.T)] = color
        return colors / 255


def _lathe(radii: ArrayLike, heights: ArrayLike) -> Mesh:
    around = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    r, z = np.reshape(radii, (-1, 1)), np.reshape(heights, (-1, 1))
    return mesh_from_rings(
        np.dstack(np.broadcast_arrays(r * np.cos(around), r * np.sin(around), z))
    )


def _egg(center: ArrayLike, radii: ArrayLike) -> Mesh:
    latitudes = np.linspace(-1.55, 1.55, 32)
    vertices, triangles = _lathe(np.cos(latitudes), np.sin(latitudes))
    return Mesh(np.multiply(vertices, radii) + np.asarray(center), triangles)


def _block(center: ArrayLike, size: ArrayLike) -> Mesh:
    return placed(rounded_box(size, 0.06, 0.2), shift=center)


def _arc(x: float, z: float, radius: float, degrees: tuple[float, float], girth: float) -> Mesh:
    along = np.radians(np.linspace(*degrees, 20))
    return tube(x + radius * np.cos(along), z + radius * np.sin(along), girth)


def _spot(center: ArrayLike, radius: float) -> Region:
    return lambda x, y, z: np.linalg.norm(np.c_[x, y, z] - center, axis=1) < radius


def _wheels(places: tuple[float, ...], track: float) -> list[Piece]:
    wheel = _lathe([0.22, 0.22], [-0.07, 0.07])
    hubs = [(x, y, 0.22) for x in places for y in (-track, track)]
    return [
        Piece(placed(wheel, ON_ITS_SIDE, h), CHARCOAL, ((WHITE, _spot(h, 0.13)),)) for h in hubs
    ]


def _duck() -> list[Piece]:
    eyes = tuple((CHARCOAL, _spot((0.62, y, 1.2), 0.08)) for y in (-0.24, 0.24))
    return [
        Piece(_egg((-0.1, 0, 0.45), (0.78, 0.55, 0.45)), YELLOW),
        Piece(_egg((0.42, 0, 1.1), 0.34), YELLOW, eyes),
        Piece(_egg((0.8, 0, 1.04), (0.22, 0.17, 0.07)), RED),
        Piece(_egg((-0.78, 0, 0.72), (0.2, 0.16, 0.24)), YELLOW),
        Piece(_egg((-0.15, 0, 0.55), (0.42, 0.62, 0.2)), ORANGE),
    ]


def _car() -> list[Piece]:
    lamps = tuple((YELLOW, _spot((0.95, y, 0.46), 0.12)) for y in (-0.27, 0.27))
    glass = (SKY, lambda x, y, z: (abs(z - 0.78) < 0.11) & (abs(x + 0.2) > 0.05))
    return [
        Piece(_block((0, 0, 0.42), (1.9, 0.85, 0.42)), RED, lamps),
        Piece(_block((-0.25, 0, 0.78), (1.0, 0.75, 0.42)), RED, (glass,)),
        *_wheels((-0.58, 0.58), 0.42),
    ]


def _lorry() -> list[Piece]:
    stripe = (ORANGE, lambda x, y, z: abs(z - 0.95 - 0.3 * x) < 0.12)
    glass = (SKY, lambda x, y, z: (abs(z - 0.8) < 0.12) & (x > 0.55))
    return [
        Piece(_block((-0.3, 0, 0.8), (1.25, 0.85, 0.95)), CREAM, (stripe,)),
        Piece(_block((0.65, 0, 0.62), (0.6, 0.8, 0.75)), GREEN, (glass,)),
        *_wheels((-0.6, -0.12, 0.62), 0.42),
    ]


def _mug(badge: bool) -> list[Piece]:
    wave = (WHITE, lambda x, y, z: abs(z - 0.3 - 0.25 * x - 0.1 * y) < 0.07)
    disc = (
        YELLOW,
        lambda x, y, z: (np.hypot(x, z - 0.8) < 0.27) & (y > 0) & (np.hypot(x, y) > 0.53),
    )
    marks = (wave, disc) if badge else (wave,)
    return [
        Piece(_lathe([0.5, 0.56, 0.56, 0.49, 0.47], [0, 0.08, 1.25, 1.25, 0.15]), BLUE, marks),
        Piece(_arc(0.54, 0.66, 0.36, (-95, 95), 0.075), BLUE),
    ]


def _teapot() -> list[Piece]:
    flowers = ((PINK, _spot((0.1, -0.6, 0.55), 0.26)), (YELLOW, _spot((-0.1, 0.6, 0.55), 0.2)))
    return [
        Piece(_egg((0, 0, 0.5), (0.62, 0.62, 0.5)), TEAL, flowers),
        Piece(_lathe([0.32, 0.25, 0.06, 0.11, 0.06], [0.92, 1.03, 1.08, 1.17, 1.24]), WHITE),
        Piece(_arc(0.5, 0.9, 0.48, (-85, 5), 0.09), TEAL),
        Piece(_arc(-0.62, 0.56, 0.3, (65, 295), 0.06), WHITE),
    ]


def _house() -> list[Piece]:
    door = (RED, lambda x, y, z: (x > 0.6) & (abs(y) < 0.17) & (z < 0.58))
    windows = (
        BLUE,
        lambda x, y, z: (y < -0.4) & (abs(abs(x) - 0.33) < 0.15) & (abs(z - 0.5) < 0.16),
    )
    ivy = (GREEN, _spot((-0.5, 0.5, 0.1), 0.55))
    return [
        Piece(slab((0, 0, 0.42), (1.3, 1.0, 0.84)), CREAM, (door, windows, ivy)),
        Piece(loft([(0.75, 0.62), (0.75, 0.01)], [0.84, 1.4], 0), CLAY),
        Piece(slab((-0.35, -0.25, 1.3), (0.2, 0.2, 0.5)), WHITE),
    ]


def _snowman() -> list[Piece]:
    buttons = tuple((RED, _spot((0.5, 0, z), 0.09)) for z in (0.4, 0.65))
    eyes = tuple((CHARCOAL, _spot((0.29, y, 1.28), 0.06)) for y in (-0.13, 0.13))
    return [
        Piece(_egg((0, 0, 0.5), 0.52), WHITE, buttons),
        Piece(_egg((0, 0, 1.2), 0.33), WHITE, eyes),
        Piece(_egg((0.38, 0, 1.17), (0.22, 0.05, 0.05)), ORANGE),
        Piece(_egg((0, 0, 0.95), (0.35, 0.35, 0.09)), GREEN),
        Piece(_egg((0.1, -0.42, 0.7), (0.12, 0.1, 0.3)), GREEN),
        Piece(_lathe([0.36, 0.36, 0.21, 0.23], [1.42, 1.46, 1.46, 1.72]), PURPLE),
    ]


def _cactus() -> list[Piece]:
    ribs = ((40, 110, 55), lambda x, y, z: np.sin(9 * np.arctan2(y, x)) > 0.3)
    return [
        Piece(_lathe([0.3, 0.42, 0.47, 0.47], [0, 0.42, 0.42, 0.55]), CLAY),
        Piece(_egg((0, 0, 1.0), (0.25, 0.25, 0.72)), GREEN, (ribs,)),
        Piece(_arc(0.12, 1.35, 0.45, (-90, 10), 0.12), GREEN),
        Piece(_arc(-0.12, 1.05, 0.36, (270, 175), 0.11), GREEN),
        Piece(_egg((0.05, -0.24, 1.3), 0.12), PINK),
    ]


def _carton() -> list[Piece]:
    marks = (
        (WHITE, lambda x, y, z: (y > 0.25) & (np.sin(28 * z) > 0.3) & (abs(x) < 0.35) & (z < 1)),
        (ORANGE, _spot((0.05, -0.3, 0.55), 0.36)),
        (YELLOW, lambda x, y, z: (z > 1.12) & (x > -0.2)),
    )
    return [
        Piece(_block((0, 0, 0.72), (0.95, 0.6, 1.44)), PURPLE, marks),
        Piece(placed(_lathe([0.13, 0.13], [1.4, 1.58]), shift=(0.25, 0, 0)), WHITE),
    ]


TOYS: dict[str, Callable[[], list[Piece]]] = {
    "duck": _duck,
    "car": _car,
    "mug": lambda: _mug(badge=False),
    "teapot": _teapot,
    "mug with badge": lambda: _mug(badge=True),
    "house": _house,
    "lorry": _lorry,
    "snowman": _snowman,
    "cactus": _cactus,
    "carton": _carton,
}
