"""The FST paper's experiment in simulation: learn ten trajectories from renders, test on faults."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geon_lab.experiments.cache import cached
from geon_lab.experiments.fst.turntable import follow_turns
from geon_lab.sensors.photographs import Photographs
from geon_lab.simulation.parts import LABELS, SOCKET_DIFFERENCE, part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_error, on_circle
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.recognizer import ViewRecognizer

CALIBRATION_VIEWS = 30  # of each class
IMAGE_SIZE = 160  # pixels a side; a part then about fills the paper's frame of 128


class Look(NamedTuple):
    """One step of a run.

    Attributes
    ----------
    angle, image
        The true angle, and the photograph.
    belief, alone : Belief
        From all the views so far, and from this one by itself.
    """

    angle: float
    image: np.ndarray
    belief: Belief
    alone: Belief

    @property
    def error(self) -> float:
        """The degrees by which ``belief`` misses the true angle."""
        return float(angle_error(self.belief.angle, self.angle))


@functools.cache
def turntable(
    label: int, depression: float = 10.0, difference: float = SOCKET_DIFFERENCE
) -> Turntable:
    """Return the turntable with one of the ten classes on it.

    Parameters
    ----------
    label : int
        One of `LABELS`.
    depression : float
        Degrees by which the camera looks down.
    difference : float
        How much the sockets' holes differ; see `part_mesh`.

    Returns
    -------
    Turntable
    """
    return Turntable(part_mesh(label, difference), depression, IMAGE_SIZE)


@cached
def rendered_views(
    step: float = 3,
    depression: float = 10.0,
    labels: Sequence[int] = LABELS,
    difference: float = SOCKET_DIFFERENCE,
) -> Photographs:
    """Render each class all the way round.

    Parameters
    ----------
    step : float
        Degrees between the views.
    labels : sequence of int
        The classes.
    depression, difference : float
        As for `turntable`.

    Returns
    -------
    Photographs
    """
    angles = np.arange(0, 360, step, dtype=float)
    tables = [turntable(label, depression, difference) for label in labels]
    images = [table.render(angle) for table in tables for angle in angles]
    return Photographs(images, np.repeat(labels, len(angles)), np.tile(angles, len(labels)))


def simulated_photographs(
    n_each: int,
    rng: np.random.Generator,
    depression: float = 10.0,
    disturbance: float = 1.0,
    labels: Sequence[int] = LABELS,
    difference: float = SOCKET_DIFFERENCE,
) -> Photographs:
    """Photograph each class at even angles, from a random start.

    Parameters
    ----------
    n_each : int
        Photographs of each class.
    rng, disturbance
        As for `Turntable.photograph`.
    labels : sequence of int
        The classes.
    depression, difference : float
        As for `turntable`.

    Returns
    -------
    Photographs
    """
    angles = ((rng.random((len(labels), 1)) + np.arange(n_each)) * 360 / n_each).ravel()
    repeated = np.repeat(labels, n_each)
    images = [
        turntable(label, depression, difference).photograph(angle, rng, disturbance)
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
    difference: float = SOCKET_DIFFERENCE,
) -> ViewRecognizer:
    """Fit the paper's stages to renders, and σ to photographs that no test uses.

    Parameters
    ----------
    step : float
        Degrees between the renders.
    n_features : int
        KL features.
    disturbance : float
        As for `Turntable.photograph`.
    seed : int
        For those photographs and the Monte Carlo draws.
    depression, difference : float
        As for `turntable`.

    Returns
    -------
    ViewRecognizer
    """
    recognizer = ViewRecognizer.as_published()
    recognizer.set_params(features__n_components=n_features, planner__random_state=seed)
    recognizer.fit(*rendered_views(step, depression, LABELS, difference))
    rng = np.random.default_rng([seed, 2**31])  # a stream of its own
    return recognizer.calibrate(
        *simulated_photographs(CALIBRATION_VIEWS, rng, depression, disturbance, LABELS, difference)
    )


def take_look(
    recognizer: ViewRecognizer,
    shoot: Callable[[float], np.ndarray],
    turn: float,
    previous: Look | None = None,
) -> Look:
    """Turn the table, take a photograph, and fuse it with the earlier ones.

    Parameters
    ----------
    recognizer : ViewRecognizer
    shoot : callable
        Returns a photograph, given the true angle.
    turn : float
        Degrees from the previous look or, for a first look, from the front.
    previous : Look, optional

    Returns
    -------
    Look
    """
    angle = float(on_circle(turn if previous is None else previous.angle + turn))
    image = shoot(angle)
    alone = recognizer.observe(image)
    belief = alone if previous is None else recognizer.observe(image, previous.belief, turn)
    return Look(angle, image, belief, alone)


def active_run(
    recognizer: ViewRecognizer,
    shoot: Callable[[float], np.ndarray],
    start: float,
    choose: Callable[[Belief], float] | None = None,
) -> list[Look]:
    """Look and turn until the recogniser proposes no further turn.

    Parameters
    ----------
    recognizer : ViewRecognizer
    shoot : callable
        Returns a photograph, given the true angle.
    start : float
        The first true angle.
    choose : callable, optional
        Returns a turn, given a belief, in place of the planner's.

    Returns
    -------
    list of Look
    """
    looks: list[Look] = []

    def look(after: Belief | None, turn: float | None) -> Belief:
        previous = looks[-1] if looks else None
        looks.append(take_look(recognizer, shoot, start if turn is None else turn, previous))
        return looks[-1].belief

    follow_turns(look, choose)
    return looks
