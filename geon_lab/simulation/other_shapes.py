"""Things to simulate besides the four primitives. Each is sized by the solid that it fits in."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from geon_lab.geometry.solids import Cylinder, Mesh, Sphere, revolve


@dataclass(frozen=True, eq=False)
class Cup(Cylinder):
    """A cylinder that is open at the top. It still counts as a cylinder."""

    def mesh(self, sides: int = 64) -> Mesh:
        radii = np.array([1, 1, 0.9, 0.9]) * self.radius
        heights = np.array([-0.5, 0.5, 0.5, -0.4]) * self.height
        return revolve(radii, heights, self.center, self.axis, sides)


@dataclass(frozen=True, eq=False)
class Torus(Cylinder):
    """A ring: ``radius`` is the outer radius, and ``height`` the thickness of the tube."""

    shape: ClassVar[str] = "torus"

    def mesh(self, sides: int = 48) -> Mesh:
        turn, tube = np.linspace(0, 2 * np.pi, 25), self.height / 2
        radii, heights = self.radius - tube + tube * np.cos(turn), tube * np.sin(turn)
        vertices, triangles = revolve(radii, heights, self.center, self.axis, sides)
        is_cap = np.isin(triangles, [0, len(vertices) - 1]).any(axis=1)  # they would shut the hole
        return Mesh(vertices[1:-1], triangles[~is_cap] - 1)


@dataclass(frozen=True, eq=False)
class Lump(Sphere):
    """A knobbly potato that no primitive fits; ``seed`` chooses its knobs."""

    shape: ClassVar[str] = "other"
    seed: int = 0

    def mesh(self, sides: int = 48) -> Mesh:
        rng = np.random.default_rng(self.seed)
        directions, triangles = Sphere(np.zeros(3), 1.0).mesh(sides)
        waves = np.sin(directions @ rng.normal(0, 2.2, (3, 6)) + rng.uniform(0, 2 * np.pi, 6))
        radii = np.exp(0.16 * waves.sum(axis=1, keepdims=True))
        return Mesh(self.center + self.radius * directions * radii / radii.max(), triangles)
