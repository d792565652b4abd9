"""Everyday things, each with the solid that a person would call it, or none.

Each maker takes a typical length in metres and returns a thing that is upright at the origin.
The ranges are wide on purpose: a network must not be able to learn any one of these objects.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull

from geon_lab.geometry.solids import Box, Cone, Cylinder, Mesh, Solid, Sphere, rotation_from_axis
from geon_lab.simulation.built import BUILT, built_object
from geon_lab.simulation.draws import any_turn, log_uniform, turn
from geon_lab.simulation.meshes import loft, placed, rounded_box, slab, tube
from geon_lab.simulation.other_shapes import Lump
from geon_lab.simulation.varied import random_torus
from untidy.meshes import joined

ORIGIN, UP = np.zeros(3), np.eye(3)[2]
LONGEST = 0.95  # metres: anything longer is furniture


class Thing(NamedTuple):
    """What a camera sees, and the ideal solid that stands for it."""

    solid: Solid
    mesh: Mesh


@dataclass(frozen=True, eq=False)
class Misfit(Box):
    """The box round a thing that no primitive fits."""

    shape: ClassVar[str] = "other"


def carton(size: float, rng: Generator) -> Thing:
    """A box: sharp, worn, round-cornered like a tin, or gabled like a carton of milk."""
    edges = np.minimum(size * np.exp(rng.normal([0.2, -0.45, 0.1], 0.4)), LONGEST)
    if rng.random() < 0.15:  # long and slim
        edges = np.minimum(edges.mean() * rng.uniform([1.6, 0.35, 0.35], [2.6, 0.6, 0.6]), LONGEST)
    edges = np.maximum(edges, [0.04, 0.022, 0.022])
    edges = rng.permutation(edges) if rng.random() < 0.5 else edges
    wear = rng.choice([0.01, 0.08, 0.2], p=[0.45, 0.4, 0.15]) * rng.uniform(0.5, 1.3)
    mesh = rounded_box(edges, wear * edges.min() / 2, rng.uniform(1, 2.6) * wear)
    if edges[2] > 1.4 * edges[:2].max() and rng.random() < 0.15:
        half, eaves = edges / 2, edges[2] / 2 - rng.uniform(0.15, 0.5) * edges[1]
        mesh = loft(
            [half[:2], half[:2], np.array([half[0], 0.002])], [-half[2], eaves, half[2]], 0.1
        )
    return Thing(Box(ORIGIN, edges), _dented(mesh, rng.uniform(0, 0.02) * edges.min(), rng))


def book(size: float, rng: Generator) -> Thing:
    """A thin box that stands on its edge, with its covers facing along y."""
    tall = min(size * rng.uniform(1.3, 2.6), LONGEST)
    edges = np.array([tall * rng.uniform(0.55, 0.95), log_uniform(0.005, 0.035, rng), tall])
    return Thing(Box(ORIGIN, edges), slab(ORIGIN, edges))


def can(size: float, rng: Generator) -> Thing:
    """A shut cylinder, from a flat tin to a long tube, perhaps with a shoulder or a sunken lid."""
    radius = float(np.clip(size * log_uniform(0.25, 0.55, rng), 0.016, 0.25))
    height = float(np.clip(2 * radius * np.exp(rng.normal(0.35, 0.6)), 0.025, LONGEST))
    neck, sunk = 1 - rng.uniform(0, 0.25) * (rng.random() < 0.4), rng.uniform(-0.1, 0.12)
    shoulder = min((1 - neck) * 2 * radius, height / 4)
    heights = height / 2 - np.array([height, shoulder, 0, 0, sunk * radius * (rng.random() < 0.5)])
    radii = radius * np.array([1, 1, neck, 0.93 * neck, 0.88 * neck])
    return Thing(Cylinder(ORIGIN, radius, height, UP), loft(radii, heights))


def cup(size: float, rng: Generator) -> Thing:
    """An open cylinder: a mug with its handle, or a beaker that narrows towards its foot."""
    radius = float(np.clip(size * rng.uniform(0.3, 0.5), 0.022, 0.18))
    height, has_handle = radius * rng.uniform(1.6, 3.4), rng.random() < 0.5
    foot = rng.uniform(0.75, 1.05) if has_handle else rng.uniform(0.62, 1)
    belly, wall = rng.uniform((1 + foot) / 2, max(foot, 1)), rng.uniform(0.03, 0.14)
    bottom = rng.uniform(-0.45, 0.3) if rng.random() < 0.2 else -0.45  # it may be part full
    inner = np.interp(bottom, [-0.5, 0.5], [foot, 1]) - wall
    radii, heights = np.array([foot, belly, 1, 1 - wall, inner]), [-0.5, 0, 0.5, 0.5, bottom]
    mesh = loft(radius * radii, height * np.array(heights))
    if has_handle:
        arc, reach = np.linspace(-1.7, 1.7, 9), radius * rng.uniform(0.5, 0.9)
        path = belly * radius + reach * np.cos(arc), height * rng.uniform(0.25, 0.38) * np.sin(arc)
        mesh = joined([mesh, tube(*path, radius * rng.uniform(0.08, 0.17))])
    return Thing(Cylinder(ORIGIN, radius * belly, height, UP), mesh)


def ball(size: float, rng: Generator) -> Thing:
    """A sphere, or a fruit that is nearly one."""
    sphere = Sphere(ORIGIN, float(np.clip(size * rng.uniform(0.28, 0.6), 0.02, 0.3)))
    vertices, triangles = sphere.mesh(28)
    if rng.random() < 0.5:
        dimple = 1 - rng.uniform(0, 0.2) * (vertices[:, 1:2] / sphere.radius) ** 16
        vertices = (vertices * dimple * rng.uniform(0.93, 1.07, 3)) @ any_turn(rng)
    return Thing(sphere, Mesh(vertices, triangles))


def cone(size: float, rng: Generator) -> Thing:
    """A cone, whose tip may be blunt."""
    radius = float(np.clip(size * rng.uniform(0.3, 0.65), 0.02, 0.25))
    height, tip = min(radius * rng.uniform(1.3, 4.5), LONGEST), max(rng.uniform(-0.3, 0.2), 1e-3)
    mesh = loft(radius * np.array([1, tip]), height * np.array([-0.5, 0.5 - tip]))
    return Thing(Cone(ORIGIN, radius, height, UP), mesh)


def cap(width: float, rng: Generator) -> Thing:
    """A cone, a cylinder or a ball about as wide as the thing that it is to top."""
    radius = width / 2 * rng.choice([1, rng.uniform(0.75, 1.25)])
    height = radius * rng.uniform(1.3, 3.5)
    solid: Solid = Cone(ORIGIN, radius, height, UP)
    if rng.random() < 0.4:  # flush, two cylinders would be one
        solid = Cylinder(ORIGIN, width / 2 * rng.uniform(0.5, 0.85), height, UP)
        solid = Sphere(ORIGIN, radius) if rng.random() < 0.4 else solid
    return Thing(solid, solid.mesh(32))


def assembly(size: float, rng: Generator) -> list[Thing]:
    """The parts of a built object, perhaps toppled, with some round ones square or the reverse."""
    toppling = [np.eye(3), turn(np.pi / 2), turn(np.pi), any_turn(rng)]
    rotation = toppling[rng.choice(len(toppling), p=[0.7, 0.1, 0.05, 0.15])]
    things, scale = [], size / 0.1  # its parts are about 10 cm long
    for part in built_object(str(rng.choice(list(BUILT))), rng, rotation):
        sizes = {k: v * scale for k, v in vars(part).items() if k not in ("axis", "rotation")}
        part = replace(part, **sizes)
        if isinstance(part, Cylinder) and rng.random() < 0.3:
            edges = np.array([2 * part.radius, 2 * part.radius, part.height])
            part = Box(part.center, edges, rotation_from_axis(part.axis))
        elif isinstance(part, Box) and rng.random() < 0.25:
            longest = part.size.argmax()
            part = Cylinder(
                part.center, part.size.min() / 2, part.size[longest], part.rotation[:, longest]
            )
        things.append(Thing(part, part.mesh(32)))
    return things


def misfit(size: float, rng: Generator) -> Thing:
    """Something that is none of the four shapes."""
    makers = [_dish, _dish, _bottle, _bent_tube, _stick, _tool, _tool, _lump, _lump, _laptop, _ring]
    makers += [_polyhedron] * 3
    mesh = makers[rng.integers(len(makers))](size, rng)
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    return Thing(Misfit(ORIGIN, high - low), placed(mesh, shift=-(low + high) / 2))


def _dish(size: float, rng: Generator) -> Mesh:
    """A bowl or a plate."""
    radius, rise = size * rng.uniform(0.5, 1.1), np.linspace(0, 1, 6)
    depth, foot = radius * rng.uniform(0.12, 0.95), rng.uniform(0.3, 0.55)
    radii = radius * (foot + (1 - foot) * rise ** rng.uniform(0.4, 0.9))
    inside = 0.95 * radii[::-1], 0.003 + depth * rise[::-1]
    return loft(np.concatenate([radii, inside[0]]), np.concatenate([depth * rise, inside[1]]))


def _bottle(size: float, rng: Generator) -> Mesh:
    """A flask of oval section, with a waist and a neck."""
    widths = np.array([0.9, 1, rng.uniform(0.75, 1), 1, 0.7, 0.3, 0.3]) * rng.uniform(0.35, 0.5)
    heights = np.array([0, 0.08, 0.35, 0.58, 0.72, 0.84, 1]) * rng.uniform(1.4, 2.4)
    depths = np.minimum(widths, widths.max() * rng.uniform(0.5, 0.75))
    return loft(size * np.column_stack([widths, depths]), size * heights)


def _bent_tube(size: float, rng: Generator) -> Mesh:
    """A banana or a hook, lying flat."""
    along, bend = np.linspace(-1, 1, 11), rng.uniform(0.6, 2.2)
    radii = size * rng.uniform(0.06, 0.2) * (1 - rng.uniform(0, 0.8) * along**4)
    path = size * np.array([np.sin(bend * along), np.cos(bend * along)]) / bend
    return placed(tube(path[0], path[1], radii), turn(np.pi / 2))


def _stick(size: float, rng: Generator) -> Mesh:
    """A pen or a piece of cutlery."""
    edges = [size * rng.uniform(1, 2.2), *rng.uniform([0.008, 0.003], [0.022, 0.016])]
    return rounded_box(edges, min(edges) / 2.1, 0.9)


def _tool(size: float, rng: Generator) -> Mesh:
    """A drill, a clamp or a toy: rounded limbs that grow out of each other."""
    limbs, joint = [], ORIGIN
    for _ in range(rng.integers(3, 7)):
        edges = size * rng.uniform([0.5, 0.12, 0.1], [1.3, 0.45, 0.4])
        pose = any_turn(rng) if rng.random() < 0.4 else turn(yaw=rng.uniform(0, 2 * np.pi))
        center = joint + rng.uniform(0, 0.4) * edges[0] * pose[:, 0]
        limb = rounded_box(edges, edges.min() * rng.uniform(0.25, 0.49), rng.uniform(0.5, 1))
        limbs.append(placed(limb, pose, center))
        joint = center + rng.uniform(-0.4, 0.4) * edges[0] * pose[:, 0]
    return placed(joined(limbs), turn(np.pi / 2 * rng.integers(2)))


def _lump(size: float, rng: Generator) -> Mesh:
    """A potato, a pear or a crumpled bag."""
    vertices, triangles = Lump(ORIGIN, 0.8 * size, int(rng.integers(2**31))).mesh(28)
    return Mesh(vertices * rng.permutation(rng.uniform([1, 0.6, 0.35], [1.4, 1, 1])), triangles)


def _laptop(size: float, rng: Generator) -> Mesh:
    """Two thin leaves on a hinge."""
    leaf = slab([0, -size, 0], [3 * size, 2 * size, rng.uniform(0.004, 0.014)])
    return joined([leaf, placed(leaf, turn(-rng.uniform(1.3, 2.3)))])


def _polyhedron(size: float, rng: Generator) -> Mesh:
    """A pyramid, perhaps cut off, or a rough crystal. Its faces are flat, but not square."""
    sides, top = rng.integers(3, 7), rng.uniform(0, 0.7)
    turns = 2 * np.pi * (np.arange(sides) + rng.normal(0, 0.12, sides)) / sides
    ring = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns]) * rng.uniform(0.8, 1.2, 3)
    corners = [ring, top * ring + UP * rng.uniform(0.7, 1.7)]
    if rng.random() < 0.5:
        corners = [
            ring * rng.uniform(0.5, 1),
            rng.uniform([-1, -1, 0.4], [1, 1, 1.6], (sides + 2, 3)),
        ]
    vertices = 0.65 * size * np.vstack(corners)
    return Mesh(vertices, ConvexHull(vertices).simplices)


def _ring(size: float, rng: Generator) -> Mesh:
    return random_torus(size, rng).mesh()


def _dented(mesh: Mesh, depth: float, rng: Generator) -> Mesh:
    waves = rng.normal(0, 1.5, (3, 3)) / np.abs(mesh.vertices).max()
    return Mesh(mesh.vertices + depth * np.sin(mesh.vertices @ waves), mesh.triangles)
