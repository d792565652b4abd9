"""Meshes that only the untidy world needs."""

from collections.abc import Iterable

import numpy as np

from geon_lab.geometry.solids import Mesh


def folded_sheet(width: float, fold: float, rng: np.random.Generator, cells: int = 56) -> Mesh:
    """Return a square of cloth just below z = 0, with folds about ``fold`` metres apart."""
    grid = np.dstack(np.meshgrid(*[np.linspace(-width / 2, width / 2, cells)] * 2))
    waves = rng.normal(0, [1, rng.uniform(0.05, 1)], (4, 2)) * np.pi / fold
    wander = rng.uniform(0, 2) * np.sin(grid @ rng.normal(0, 1 / fold, (2, 4)))
    ridges = np.abs(np.sin(grid @ waves.T / 2 + wander + rng.uniform(0, np.pi, 4)))
    ridges = (ridges ** rng.uniform(1, 5)).mean(axis=2) * rng.choice([-1, 1])
    height = fold * rng.uniform(0.3, 1.2) * (ridges - np.quantile(ridges, 0.9))
    corner = np.arange(cells**2).reshape(cells, cells)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([corner + np.array(t) for t in ([0, 1, cells], [1, cells + 1, cells])])
    return Mesh(np.dstack([grid, height]).reshape(-1, 3), triangles)


def joined(meshes: Iterable[Mesh]) -> Mesh:
    """Return several meshes as one."""
    vertices, triangles = zip(*meshes, strict=True)
    starts = np.cumsum([0, *map(len, vertices[:-1])])
    renumbered = [own + start for own, start in zip(triangles, starts, strict=True)]
    return Mesh(np.vstack(vertices), np.vstack(renumbered))
