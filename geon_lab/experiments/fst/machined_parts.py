"""The FST paper's experiment in simulation: learn ten trajectories from renders, test on faults."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geon_lab.experiments.cache import cached
from geon_lab.experiments.fst.turntable import follow_turns
from geon_lab.sensors.photographs import Photographs
from geon_lab.simulation.parts import LABELS, part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_error, on_circle
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.recognizer import ViewRecognizer

CALIBRATION_VIEWS = 30  # of each class


class Look(NamedTuple):
    """One step of a run: the true angle, the photograph, and the belief after it."""

    angle: float
    image: np.ndarray
    belief: Belief

    @property
    def error(self) -> float:
        return float(angle_error(self.belief.angle, self.angle))


@functools.cache
def turntable(label: int, depression: float = 10.0) -> Turntable:
    """Return the turntable with one of the ten classes on it."""
    return Turntable(part_mesh(label), depression)


@cached
def rendered_views(
    step: float = 3, depression: float = 10.0, labels: Sequence[int] = LABELS
) -> Photographs:
    """Render each class every ``step`` degrees."""
    angles = np.arange(0, 360, step, dtype=float)
    images = [turntable(label, depression).render(angle) for label in labels for angle in angles]
    return Photographs(images, np.repeat(labels, len(angles)), np.tile(angles, len(labels)))


def simulated_photographs(
    n_each: int,
    rng: np.random.Generator,
    depression: float = 10.0,
    disturbance: float = 1.0,
    labels: Sequence[int] = LABELS,
) -> Photographs:
    """Photograph each class at ``n_each`` even angles, from a random start."""
    angles = ((rng.random((len(labels), 1)) + np.arange(n_each)) * 360 / n_each).ravel()
    repeated = np.repeat(labels, n_each)
    images = [
        turntable(label, depression).photograph(angle, rng, disturbance)
        for label, angle in zip(repeated, angles, strict=True)
    ]
    return Photographs(images, repeated, angles)


@cached
def published_recognizer(
    step: float = 3,
    n_features: int = 80,
    depression: float = 10.0,
    disturbance: float = 1.0,
    seed: int = 0,
) -> ViewRecognizer:
    """Fit the paper's stages to renders, and σ to photographs that no test uses."""
    recognizer = ViewRecognizer.as_published()
    recognizer.set_params(features__n_components=n_features, planner__random_state=seed)
    recognizer.fit(*rendered_views(step, depression))
    rng = np.random.default_rng([seed, 2**31])  # a stream of its own
    return recognizer.calibrate(
        *simulated_photographs(CALIBRATION_VIEWS, rng, depression, disturbance)
    )


def active_run(
    recognizer: ViewRecognizer,
    shoot: Callable[[float], np.ndarray],
    start: float,
    choose: Callable[[Belief], float] | None = None,
) -> list[Look]:
    """Look with ``shoot(angle)`` until settled, turning as the planner or ``choose`` says."""
    looks: list[Look] = []

    def look(after: Belief | None, turn: float | None) -> Belief:
        angle = float(on_circle(start if turn is None else looks[-1].angle + turn))
        image = shoot(angle)
        looks.append(Look(angle, image, recognizer.observe(image, after, turn)))
        return looks[-1].belief

    follow_turns(look, choose)
    return looks
