"""What things stand on, in and among. None of it is a part.

The things occupy the plane z = 0 out to ``reach`` metres in x and y. The camera is towards −y.
"""

import numpy as np
from numpy.random import Generator

from geon_lab.geometry.solids import Mesh
from geon_lab.simulation.draws import any_turn, log_uniform, turn
from geon_lab.simulation.meshes import loft, placed, rounded_box, slab, tube
from untidy.meshes import folded_sheet, joined

CORNERS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])


def table(half: np.ndarray, height: float, rng: Generator) -> Mesh:
    """Return a square or round top at z = 0 on four legs, perhaps with an apron."""
    thickness, leg = rng.uniform(0.008, 0.05), rng.uniform(0.02, 0.06)
    roundness = float(rng.choice([0.01, 0.15, 1], p=[0.6, 0.25, 0.15]))
    pieces = [loft([half * (1 + 0.3 * roundness)] * 2, [-thickness, 0], roundness)]
    inner = half - leg * rng.uniform(0.5, 2)
    pieces += [slab([*foot, -height / 2], [leg, leg, height - 0.01]) for foot in inner * CORNERS]
    if rng.random() < 0.4:
        pieces.append(slab([0, 0, -0.05], [*2 * inner, 0.09]))
    return joined(pieces)


def tote(reach: np.ndarray, rng: Generator) -> Mesh:
    """Return an open bin with sloping, lipped walls, whose floor is at z = 0."""
    height, flare = rng.uniform(0.06, 0.28), rng.uniform(0.005, 0.09)
    lip, fillet = rng.uniform(0.005, 0.035), rng.uniform(0, 0.03)
    outward = np.array([0.004, flare + 0.004, flare + lip, flare + lip, flare, 0, -fillet])
    heights = [-0.004, height - 0.02, height - 0.02, height, height, fillet, 0]
    return loft(reach + 0.01 + outward[:, None], heights, rng.uniform(0.02, 0.35))


def shelves(reach: np.ndarray, height: float, rng: Generator) -> list[Mesh]:
    """Return three rows of three pigeonholes, the things' in the middle: its walls and boards."""
    (width, depth), board = 2 * reach + 0.03, rng.uniform(0.003, 0.025)
    walls, boards = [slab([0, depth / 2, 0], [3 * width, 0.004, 4 * height])], []
    lip = rng.uniform(0.001, 0.035)
    for k in range(4):
        level = (k - 1) * height
        boards.append(slab([0, 0, level - board / 2], [3 * width, depth, board]))
        walls.append(slab([0, -depth / 2, level], [3 * width, 0.004, 2 * lip]))
        walls.append(slab([(k - 1.5) * width, 0, height / 2], [board, depth, 3 * height]))
    return [joined(walls), joined(boards)]


def room(reach: np.ndarray, floor: float, rng: Generator) -> list[Mesh]:
    """Return a floor, up to three walls with what hangs on them, and some furnishings."""
    meshes = [slab([0, 0, floor - 0.05], [30, 30, 0.1])]
    for side, likelihood in (0, 0.7), (1, 0.3), (-1, 0.3):
        if rng.random() < likelihood:
            away = reach[int(side == 0)] + log_uniform(0.03, 6, rng) + 0.3 * abs(side)
            wall = placed(_wall(rng), shift=[0, away, floor])
            meshes.append(placed(wall, turn(yaw=side * np.pi / 2)))
    for _ in range(rng.integers(10)):
        piece = FURNISHINGS[rng.integers(len(FURNISHINGS))](rng)
        piece = placed(piece, turn(yaw=rng.uniform(0, 2 * np.pi)))
        bearing, clear = rng.normal(0, 0.8), np.abs(piece.vertices[:, :2]).max()
        away = np.hypot(*reach) + 0.8 * clear + log_uniform(0.02, 2, rng)
        meshes.append(placed(piece, shift=[away * np.sin(bearing), away * np.cos(bearing), floor]))
    return meshes


def _wall(rng: Generator) -> Mesh:
    """The plane y = 0, with doors, rails and pictures, or a curtain."""
    pieces = [slab([0, 0.15, 1], [20, 0.3, 6])]
    for _ in range(rng.integers(12)):
        edges = [log_uniform(0.03, 1.5, rng), rng.uniform(0.004, 0.03), log_uniform(0.03, 2, rng)]
        edges[1] *= 5 if max(edges) > 0.8 and rng.random() < 0.5 else 1
        pieces.append(slab([rng.normal(0, 0.8), 0, rng.uniform(0, 1.6)], edges))
    if rng.random() < 0.25:
        curtain = folded_sheet(width := rng.uniform(0.8, 2.5), width / rng.uniform(5, 12), rng)
        pieces.append(placed(curtain, turn(np.pi / 2), [rng.normal(0, 0.5), -0.1, width / 2]))
    return joined(pieces)


def _chair(rng: Generator) -> Mesh:
    half, seat = rng.uniform(0.18, 0.26, 2), rng.uniform(0.38, 0.5)
    pieces = [table(half, seat, rng)]
    pieces += [slab([x, half[1], 0.22], [0.035, 0.03, 0.45]) for x in (-half[0], half[0])]
    for level in np.linspace(0.42, 0.12, rng.integers(1, 4)):
        pieces.append(slab([0, half[1], level], [2 * half[0], 0.02, log_uniform(0.03, 0.25, rng)]))
    return placed(joined(pieces), shift=[0, 0, seat])


def _side_table(rng: Generator) -> Mesh:
    height = rng.uniform(0.3, 0.9)
    return placed(table(rng.uniform(0.18, 0.6, 2), height, rng), shift=[0, 0, height])


def _sofa(rng: Generator) -> Mesh:
    """A sofa or, with no back, a cupboard."""
    length, depth, seat = rng.uniform([1.15, 0.4, 0.35], [2, 0.9, 0.5])
    if rng.random() < 0.35:
        return slab([0, 0, length / 2], [rng.uniform(0.4, 1.5), depth, length])
    blocks = [([length, depth, 2 * seat], [0, 0, 0]), ([length, 0.25, 1.7], [0, depth / 2, 0])]
    blocks += [([0.2, depth, 1.25], [x, 0, 0]) for x in (-length / 2, length / 2)]
    return joined(placed(rounded_box(size, 0.09, 0.6), shift=at) for size, at in blocks)


def _limbs(rng: Generator) -> Mesh:
    """A person, a robot's arm, a stand or a cable: a long bent tube of uneven girth."""
    heading = np.pi / 2 + np.cumsum(rng.normal(0, 0.6, 18) * (rng.random(18) < 0.3))
    girth = log_uniform(0.005, 0.16, rng) * np.exp(rng.normal(0, 0.2, 18))
    return tube(0.1 * np.cumsum(np.cos(heading)), 0.1 * np.cumsum(np.sin(heading)) - 0.1, girth)


def _frames(rng: Generator) -> Mesh:
    """Racks and tripods: long thin bars and boards."""
    bars = []
    for _ in range(rng.integers(3, 9)):
        edges = [rng.uniform(0.7, 1.8), log_uniform(0.01, 0.3, rng), log_uniform(0.006, 0.04, rng)]
        pose = any_turn(rng) if rng.random() < 0.3 else np.eye(3)[rng.permutation(3)]
        bars.append(placed(slab([0, 0, 0], edges), pose, rng.normal([0, 0, 0.6], 0.25)))
    return joined(bars)


def _heap(rng: Generator) -> Mesh:
    """Machines, bags and cushions: one large, knobbly mass."""
    blocks = []
    for _ in range(rng.integers(4, 12)):
        edges = rng.uniform([0.35, 0.06, 0.04], [0.9, 0.45, 0.3])
        block = rounded_box(edges, edges.min() * rng.uniform(0.3, 0.49), rng.uniform(0.5, 1))
        blocks.append(placed(block, any_turn(rng), rng.normal([0, 0, 0.35], [0.15, 0.15, 0.3])))
    return joined(blocks)


FURNISHINGS = (_chair, _side_table, _sofa, _limbs, _limbs, _frames, _heap)
