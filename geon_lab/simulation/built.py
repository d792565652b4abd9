"""Objects built of two to five primitives. Each rests on z = 0, in proportions drawn at random.

Lengths are metres. No part is thinner than `THINNEST`, and parts touch without overlapping.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from geon_lab.geometry.solids import Box, Cone, Cylinder, Solid, Sphere
from geon_lab.simulation.draws import turn
from geon_lab.simulation.tabletop import moved

THINNEST = 0.035  # nine pixels of a Kinect's frame at 0.8 m, as the solid fitter sees it
ORIGIN, (ALONG, _, UP) = np.zeros(3), np.eye(3)


def built_object(kind: str, rng: Generator, rotation: np.ndarray | None = None) -> list[Solid]:
    """Return the parts of one of `BUILT`, turned by ``rotation`` and then to any heading."""
    rotation = turn(yaw=rng.uniform(0, 2 * np.pi)) @ (np.eye(3) if rotation is None else rotation)
    return set_down(BUILT[kind](rng), rotation)


def set_down(parts: list[Solid], rotation: np.ndarray) -> list[Solid]:
    """Turn an object, and put it on the middle of the table."""
    parts = [moved(part, rotation, ORIGIN) for part in parts]
    corners = np.vstack([part.mesh().vertices for part in parts])
    low, high = corners.min(axis=0), corners.max(axis=0)
    return [moved(part, np.eye(3), -np.append((low + high)[:2] / 2, low[2])) for part in parts]


def _in_a_row(direction: np.ndarray, *layers: Sequence[Solid]) -> list[Solid]:
    """Set each layer of solids, made about the origin, against the one before it."""
    parts, level = [], 0.0
    for layer in layers:
        thickness = np.ptp(layer[0].mesh().vertices @ direction)
        parts += [moved(part, np.eye(3), (level + thickness / 2) * direction) for part in layer]
        level += thickness
    return parts


def _rocket(rng: Generator) -> list[Solid]:
    radius, body, nose = rng.uniform([0.03, 0.1, 0.06], [0.055, 0.2, 0.12])
    cone = Cone(ORIGIN, radius * rng.choice([1, 1.25]), nose, UP)
    return _in_a_row(UP, [Cylinder(ORIGIN, radius, body, UP)], [cone])


def _snowman(rng: Generator) -> list[Solid]:
    radii = rng.uniform(0.05, 0.075) * rng.uniform(0.7, 0.85) ** np.arange(rng.integers(2, 4))
    return _in_a_row(UP, *([Sphere(ORIGIN, radius)] for radius in radii))


def _lamp(rng: Generator) -> list[Solid]:
    foot, pole, shade = rng.uniform([0.05, THINNEST / 2, 0.055], [0.08, 0.025, 0.09])
    low, tall, high = rng.uniform([THINNEST, 0.08, 0.07], [0.05, 0.16, 0.12])
    base, stem = Cylinder(ORIGIN, foot, low, UP), Cylinder(ORIGIN, pole, tall, UP)
    return _in_a_row(UP, [base], [stem], [Cone(ORIGIN, shade, high, UP)])


def _stool(rng: Generator) -> list[Solid]:
    seat, thick, leg, tall = rng.uniform([0.085, THINNEST, 0.0175, 0.09], [0.12, 0.05, 0.024, 0.17])
    count, reach = rng.integers(3, 5), seat - leg - rng.uniform(0.005, 0.02)
    feet = [reach * turn(yaw=2 * np.pi * k / count) @ ALONG for k in range(count)]
    legs = [Cylinder(foot, leg, tall, UP) for foot in feet]
    return _in_a_row(UP, legs, [Cylinder(ORIGIN, seat, thick, UP)])


def _bench(rng: Generator) -> list[Solid]:
    top = rng.uniform([0.2, 0.08, THINNEST], [0.3, 0.13, 0.05])
    leg = rng.uniform([THINNEST, 0.6 * top[1], 0.07], [0.05, 0.9 * top[1], 0.12])
    reach = (top[0] - leg[0]) / 2 - rng.uniform(0.01, 0.03)
    return _in_a_row(UP, [Box(x * ALONG, leg) for x in (-reach, reach)], [Box(ORIGIN, top)])


def _arch(rng: Generator) -> list[Solid]:
    radius, tall, reach = rng.uniform([0.02, 0.1, 0.055], [0.032, 0.19, 0.1])
    lintel = rng.uniform([0, 0, THINNEST], [0.04, 0.02, 0.06])
    lintel[:2] += 2 * (reach + radius), 2 * radius
    pillars = [Cylinder(x * ALONG, radius, tall, UP) for x in (-reach, reach)]
    return _in_a_row(UP, pillars, [Box(ORIGIN, lintel)])


def _mallet(rng: Generator) -> list[Solid]:
    radius, length = rng.uniform([THINNEST / 2, 0.13], [0.023, 0.23])
    head = Box(ORIGIN, rng.uniform([0.05, 0.09, 0.05], [0.075, 0.14, 0.075]))
    return _in_a_row(ALONG, [Cylinder(ORIGIN, radius, length, ALONG)], [head])


def _dumbbell(rng: Generator) -> list[Solid]:
    radius, length, ball = rng.uniform([THINNEST / 2, 0.08, 0.035], [0.023, 0.16, 0.055])
    weight = [Sphere(ORIGIN, ball)]
    return _in_a_row(ALONG, weight, [Cylinder(ORIGIN, radius, length, ALONG)], weight)


BUILT = {
    "rocket": _rocket,
    "snowman": _snowman,
    "lamp": _lamp,
    "stool": _stool,
    "bench": _bench,
    "arch": _arch,
    "mallet": _mallet,
    "dumbbell": _dumbbell,
}
