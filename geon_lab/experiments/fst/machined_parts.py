"""The FST paper's experiment in simulation: learn ten trajectories from renders, test on faults."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geon_lab.experiments.cache import cached
from geon_lab.experiments.fst.turntable import follow_turns
from geon_lab.sensors.photographs import Photographs
from geon_lab.simulation.parts import LABELS, SOCKET_DIFFERENCE, part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_error, on_circle
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.planning import expected_pose_errors
from geon_lab.trajectories.recognizer import ViewRecognizer

CALIBRATION_VIEWS = 30  # of each class
IMAGE_SIZE = 160  # pixels a side; a part then about fills the paper's frame of 128
PUBLISHED_RUNS = {"Figure 4": (11, 125), "Figure 6": (12, 95)}  # the class, and its first angle
SIGMA_FACTORS = (1.2, 1, 0.85, 0.7, 0.5)


class Look(NamedTuple):
    """One step of a run: the true angle, the photograph, and the belief with and without others."""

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
    label: int,
    depression: float = 10.0,
    difference: float = SOCKET_DIFFERENCE,
    thin_walls: bool = False,
) -> Turntable:
    """Return the turntable with one of the ten classes on it."""
    return Turntable(part_mesh(label, difference, thin_walls), depression, IMAGE_SIZE)


@cached
def rendered_views(
    step: float = 3,
    depression: float = 10.0,
    labels: Sequence[int] = LABELS,
    difference: float = SOCKET_DIFFERENCE,
    thin_walls: bool = False,
) -> Photographs:
    """Render each class all the way round."""
    angles = np.arange(0, 360, step, dtype=float)
    tables = [turntable(label, depression, difference, thin_walls) for label in labels]
    images = [table.render(angle) for table in tables for angle in angles]
    return Photographs(images, np.repeat(labels, len(angles)), np.tile(angles, len(labels)))


def simulated_photographs(
    n_each: int,
    rng: np.random.Generator,
    depression: float = 10.0,
    disturbance: float = 1.0,
    labels: Sequence[int] = LABELS,
    difference: float = SOCKET_DIFFERENCE,
    thin_walls: bool = False,
) -> Photographs:
    """Photograph each class at even angles, from a random start."""
    angles = ((rng.random((len(labels), 1)) + np.arange(n_each)) * 360 / n_each).ravel()
    repeated = np.repeat(labels, n_each)
    tables = [turntable(label, depression, difference, thin_walls) for label in repeated]
    images = [t.photograph(a, rng, disturbance) for t, a in zip(tables, angles, strict=True)]
    return Photographs(images, repeated, angles)


@cached
def _learned(step: float, n_features: int, depression: float, *design: Any) -> ViewRecognizer:
    recognizer = ViewRecognizer.as_published().set_params(features__n_components=n_features)
    return recognizer.fit(*rendered_views(step, depression, LABELS, *design))


@cached
def published_recognizer(
    step: float = 3,
    n_features: int = 80,
    depression: float = 10.0,
    disturbance: float = 1.0,
    seed: int = 0,
    difference: float = SOCKET_DIFFERENCE,
    thin_walls: bool = False,
) -> ViewRecognizer:
    """Fit the paper's stages to renders, and σ to photographs that no test uses."""
    design = difference, thin_walls
    recognizer = _learned(step, n_features, depression, *design)
    rng = np.random.default_rng([seed, 2**31])  # a stream of its own
    views = simulated_photographs(CALIBRATION_VIEWS, rng, depression, disturbance, LABELS, *design)
    return recognizer.set_params(planner__random_state=seed).calibrate(*views)


def take_look(
    recognizer: ViewRecognizer,
    shoot: Callable[[float], np.ndarray],
    turn: float,
    previous: Look | None = None,
) -> Look:
    """Turn the table, take a photograph, and fuse it. A first ``turn`` is from the front."""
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
    """Look and turn until no turn is proposed. ``choose`` takes the planner's place."""
    looks: list[Look] = []

    def look(after: Belief | None, turn: float | None) -> Belief:
        previous = looks[-1] if looks else None
        looks.append(take_look(recognizer, shoot, start if turn is None else turn, previous))
        return looks[-1].belief

    follow_turns(look, choose)
    return looks


def sigma_trade_off(
    recognizer: ViewRecognizer, shoot: Callable[[int, float], np.ndarray], n_draws: int, seed: int
) -> pd.DataFrame:
    """Scale σ; return Figure 5's lowest point, and the share of runs that end right in two looks.

    ``shoot`` photographs a class at an angle. Every σ gets the same photographs.
    """
    seen = functools.cache(lambda label, angle, draw: recognizer.describe([shoot(label, angle)])[0])
    scaled, fst, rows = copy.deepcopy(recognizer), recognizer.fst_, {}

    def ends_right(label: int, angle: float, draw: int) -> bool:
        belief = scaled.observe_features(seen(label, angle, draw))
        if (turn := belief.next_turn) is not None:
            turn = round(turn, 1)  # so that a photograph can serve several σ
            angle += turn
            belief = scaled.observe_features(seen(label, angle, draw), belief, turn)
        is_right = belief.label == label and angle_error(belief.angle, angle) <= 3.5
        return bool(is_right and belief.doubt is None)

    for factor in SIGMA_FACTORS:
        scaled.likelihood_.sigma_ = sigma = factor * recognizer.likelihood_.sigma_
        scaled.planner_.fit(fst, sigma)
        errors = expected_pose_errors(fst, 12, sigma, 1000, np.random.default_rng(seed))
        best = fst.angles_[fst.vertices_of(12)][errors.argmin()]
        rows[factor] = {"least error": errors.min(), "best view": best} | {
            name: np.mean([ends_right(*start, draw) for draw in range(n_draws)])
            for name, start in PUBLISHED_RUNS.items()
        }
    return pd.DataFrame(rows).T.rename_axis("σ factor")
