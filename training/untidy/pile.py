"""Set things down without a physics engine: lower each until it meets the map of heights so far."""

import numpy as np
from numpy.random import Generator

from geon_lab.geometry.solids import Cone, Mesh
from geon_lab.simulation.draws import turn
from geon_lab.simulation.meshes import placed
from geon_lab.simulation.tabletop import moved
from untidy.household import Thing

CELLS = 96  # along each side of the map of heights
SKIN_POINTS = 1500  # enough to leave no cell under a thing empty
TRIES = 10


def thing_moved(thing: Thing, rotation: np.ndarray, shift: np.ndarray) -> Thing:
    """Turn a thing about the origin, then shift it."""
    return Thing(moved(thing.solid, rotation, shift), placed(thing.mesh, rotation, shift))


class Pile:
    """Things on the plane z = 0, within ``reach`` metres of the origin in x and y."""

    def __init__(self, reach: np.ndarray, rng: Generator) -> None:
        self.reach, self.rng = reach, rng
        self.things: list[Thing] = []
        self._heights = np.zeros(CELLS**2)

    def scatter(self, thing: Thing, tilt: float) -> None:
        """Keep the lowest of a few random places. With no ``tilt``, only the bare plane will do."""
        skin, rest = _skin(thing.mesh, self.rng), self._resting_turn(thing)
        trials: list[tuple] = []
        for _ in range(TRIES):
            lean, yaw, spin = self.rng.normal(0, tilt), *self.rng.uniform(0, 2 * np.pi, 2)
            rotation = turn(lean, yaw) @ turn(yaw=spin) @ rest
            points = skin @ rotation.T
            room = np.maximum(self.reach - np.abs(points[:, :2]).max(axis=0), 0)
            shift = self._lowered(points, self.rng.uniform(-room, room))
            trials.append((shift[2], len(trials), rotation, shift, points + shift))
        _, _, rotation, shift, points = min(trials)
        if tilt or points[:, 2].min() < 1e-6:
            self._keep(thing, rotation, shift, points)

    def stack(self, thing: Thing, below: Thing, neatly: bool = False) -> None:
        """Put a thing on top of another: near its middle or, ``neatly``, upright and centred."""
        rest = np.eye(3) if neatly else self._resting_turn(thing)
        rotation = turn(yaw=self.rng.uniform(0, 2 * np.pi)) @ rest
        points = _skin(thing.mesh, self.rng) @ rotation.T
        place = below.solid.center[:2] + self.rng.normal(0, 0.01 if neatly else 0.1, 2) * np.ptp(
            points[:, 0]
        )
        shift = self._lowered(points, place)
        self._keep(thing, rotation, shift, points + shift)

    def row(self, thing: Thing, count: int) -> None:
        """Line up copies of a thing, close together and a little out of true."""
        rest, yaw = self._resting_turn(thing), self.rng.uniform(0, 2 * np.pi)
        skin, place = _skin(thing.mesh, self.rng), self.rng.uniform(-0.5, 0.5, 2) * self.reach
        width = np.ptp(skin @ rest[1])
        on_bare_plane, copies = not self.things, []
        for _ in range(count):
            lean = 0 if on_bare_plane else self.rng.normal(0, 0.1)
            rotation = turn(lean, yaw + self.rng.normal(0, 0.04)) @ rest
            points = skin @ rotation.T
            shift = self._lowered(points, place)
            if on_bare_plane:
                shift[2] = -points[:, 2].min()
            copies.append((thing, rotation, shift, points + shift))
            stride = [self.rng.normal(0, 0.008), width + self.rng.uniform(0.004, 0.025)]
            place = place + turn(yaw=yaw)[:2, :2] @ stride
        for copy in copies:  # only now, for the map is too coarse for gaps this narrow
            self._keep(*copy)

    def screen(self, thing: Thing, hidden: Thing) -> None:
        """Lay one thing across the view, and stand another before its middle, towards −y."""
        place = self.rng.uniform(-0.6, 0.6, 2) * self.reach
        for each, slot, side in (hidden, 0, 1), (thing, 2, -1):
            # The longest side of the first runs along x, and that of the second upwards.
            longest = int(np.ptp(each.mesh.vertices, axis=0).argmax())
            rotation = (
                np.roll(np.eye(3), slot - longest, axis=0)
                if each.solid.shape != "cone"
                else np.eye(3)
            )
            rotation = turn(yaw=self.rng.normal(0, 0.3)) @ rotation
            points = _skin(each.mesh, self.rng) @ rotation.T
            aside = side * (np.abs(points[:, 1]).max() + self.rng.uniform(0, 0.015))
            shift = np.array([place[0], place[1] + aside, -points[:, 2].min()])
            self._keep(each, rotation, shift, points + shift)

    def lean(self, thing: Thing) -> None:
        """Lean a thin thing, which faces along y, against the left, far or right side."""
        side = self.rng.choice([-1, 0, 1])
        rotation = turn(-self.rng.uniform(0, 0.5), self.rng.normal(0, 0.15) - side * np.pi / 2)
        points, axis = _skin(thing.mesh, self.rng) @ rotation.T, int(side == 0)
        shift = np.append(self.rng.uniform(-0.5, 0.5, 2) * self.reach, -points[:, 2].min())
        shift[axis] = (side or 1) * (self.reach[axis] - np.abs(points[:, axis]).max())
        self._keep(thing, rotation, shift, points + shift)

    def put(self, thing: Thing) -> None:
        """Leave a thing where it is."""
        self._keep(thing, np.eye(3), np.zeros(3), _skin(thing.mesh, self.rng))

    def _resting_turn(self, thing: Thing) -> np.ndarray:
        """Most things stand; some lie on their side, and a few are upside down."""
        solid = thing.solid
        if isinstance(solid, Cone):
            on_its_slant = np.pi / 2 + np.arctan2(solid.radius, solid.height)
            return turn(on_its_slant * (self.rng.random() < 0.25))
        return turn(float(self.rng.choice([0, np.pi / 2, np.pi], p=[0.78, 0.18, 0.04])))

    def _lowered(self, points: np.ndarray, place: np.ndarray) -> np.ndarray:
        below = self._heights[self._cells(points[:, :2] + place)]
        return np.array([*place, (below - points[:, 2]).max()])

    def _keep(
        self, thing: Thing, rotation: np.ndarray, shift: np.ndarray, points: np.ndarray
    ) -> None:
        np.maximum.at(self._heights, self._cells(points[:, :2]), points[:, 2])
        self.things.append(thing_moved(thing, rotation, shift))

    def _cells(self, places: np.ndarray) -> np.ndarray:
        across = (places / (2.6 * self.reach) + 0.5) * CELLS  # things may overhang the reach
        return across.astype(int).clip(0, CELLS - 1) @ [CELLS, 1]


def _skin(mesh: Mesh, rng: Generator) -> np.ndarray:
    """Return points strewn evenly over a mesh."""
    corners = mesh.vertices[mesh.triangles]
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    chosen = corners[rng.choice(len(areas), SKIN_POINTS, p=areas / areas.sum())]
    return np.einsum("nk,nkd->nd", rng.dirichlet([0.5] * 3, SKIN_POINTS), chosen)
