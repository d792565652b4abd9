"""Where to look next. Both planners turn to a stored view, and never to one already seen.

The paper asks for another viewpoint when in doubt, and does not say which once the best has been
used. Its planner here takes the best of the rest.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.trajectories.angles import angle_error, wrap
from geon_lab.trajectories.bayes import posterior_from
from geon_lab.trajectories.belief import Belief
from geon_lab.trajectories.fst import FSTClassifier

SAME_VIEW = 5.0  # degrees; a view this near an earlier one repeats its errors
N_SECTORS = 36  # a rival is one 10° sector of one object


class BestViewPlanner(BaseEstimator):
    """The paper's planner: best views worked out in advance, for each pair and for each pose.

    Parameters
    ----------
    n_draws : int
        Monte Carlo draws at each vertex.
    random_state : int or None
        Their seed.
    give_up_above : float or None
        Our addition, off by default: propose no turn for the pose if every view left is expected
        to err by more degrees than this. A blind guess errs by 90°.

    Attributes
    ----------
    separations_ : ndarray (vertices, classes)
        The distance from each vertex to each trajectory.
    pose_errors_ : ndarray (vertices,)
        The mean pose error at each vertex over ``n_draws`` draws of white noise.
    class_views_ : ndarray (classes, classes)
        The angle of object i that tells it best from object j; NaN where i = j.
    pose_views_ : ndarray (classes,)
        The angle of each object with the least pose error.
    """

    def __init__(
        self, n_draws: int = 200, random_state: int | None = 0, give_up_above: float | None = None
    ) -> None:
        self.n_draws = n_draws
        self.random_state = random_state
        self.give_up_above = give_up_above

    def fit(self, fst: FSTClassifier, sigma: float) -> Self:
        """Work out the best views."""
        rng = np.random.default_rng(self.random_state)
        self.separations_ = np.column_stack(
            [fst.project(fst.vertices_, onto=label).distances for label in fst.classes_]
        )
        self.pose_errors_ = np.concatenate(
            [expected_pose_errors(fst, label, sigma, self.n_draws, rng) for label in fst.classes_]
        )
        owned = [fst.vertices_of(label) for label in fst.classes_]
        self.class_views_ = fst.angles_[[own[self.separations_[own].argmax(0)] for own in owned]]
        np.fill_diagonal(self.class_views_, np.nan)
        self.pose_views_ = fst.angles_[[own[self.pose_errors_[own].argmin()] for own in owned]]
        return self

    def next_turn(self, fst: FSTClassifier, belief: Belief) -> float | None:
        """Turn to the best view for the two likeliest classes, or else for the pose."""
        unseen = _unseen_vertices(fst, belief)
        if not unseen.size:
            return None
        if belief.doubt == "label":
            rival = np.argsort(-belief.posterior.sum(axis=1), kind="stable")[1]
            runner_up = belief.best_trajectory(rival)
            best = unseen[self.separations_[unseen, runner_up].argmax()]
        else:
            best = unseen[self.pose_errors_[unseen].argmin()]
            if belief.doubt == "angle" and self.pose_errors_[best] > (self.give_up_above or np.inf):
                return None
        return float(wrap(fst.angles_[best] - belief.angle))


class RivalPlanner(BaseEstimator):
    """Turn to where the best explanation and its present rivals predict the most different views.

    A rival is another object or the same object at another angle, so one turn can settle both
    questions, and nothing is prepared for pairs of objects that never meet.

    Parameters
    ----------
    n_rivals : int
        How many rivals are weighed.
    n_views : int
        How many stored views are considered, at most.
    nearby : float
        Any further view helps against a rival that is within so many degrees of the best angle.

    Attributes
    ----------
    sigma_ : float
        The noise against which differences are measured.
    """

    def __init__(self, n_rivals: int = 6, n_views: int = 12, nearby: float = 20) -> None:
        self.n_rivals = n_rivals
        self.n_views = n_views
        self.nearby = nearby

    def fit(self, fst: FSTClassifier, sigma: float) -> Self:
        """Note the noise; nothing else is prepared."""
        self.sigma_ = sigma
        return self

    def next_turn(self, fst: FSTClassifier, belief: Belief) -> float | None:
        """Turn to the view that best parts the rivals."""
        unseen = _unseen_vertices(fst, belief)
        if not unseen.size:
            return None
        unseen = unseen[:: -(-len(unseen) // self.n_views)]
        turns = wrap(fst.angles_[unseen] - belief.angle)
        novelty = angle_error(fst.angles_[unseen, None], belief.seen_angles).min(axis=1)

        rivals = self._rivals(fst, belief)
        if belief.doubt == "known" or not rivals:
            return float(turns[novelty.argmax()])
        expected = fst.vertices_[unseen]
        gaps = (fst.point_at(label, angle + turns) - expected for label, angle, _ in rivals)
        # separation[rival, turn] = ‖f_rival(θ_rival + turn) − f_best(θ_best + turn)‖² / σ²
        separation = np.array([np.einsum("ij,ij->i", gap, gap) for gap in gaps]) / self.sigma_**2
        stakes = np.array([stake for *_, stake in rivals])
        best = fst.classes_[belief.trajectory]
        near = [c == best and angle_error(a, belief.angle) < self.nearby for c, a, _ in rivals]
        if stakes[(separation.max(axis=1) > 1) | near].sum() < 0.1 * stakes.sum():
            return None  # the rivals that matter look the same from every side
        # The logarithm prefers a view that parts all rivals to one that parts a single rival far.
        gain = stakes @ np.log1p(separation) * (0.8 + 0.2 * np.minimum(novelty / 45, 1))
        return float(turns[gain.argmax()])

    def _rivals(self, fst: FSTClassifier, belief: Belief) -> list[tuple[Any, float, float]]:
        """Return (label, angle, probability × cost of the mistake) of the top 10° sectors."""
        angles = belief.angles.reshape(N_SECTORS, -1)
        in_positions = len(belief.objects) > len(belief.labels)  # the stakes go by trajectory
        stakes = posterior_from(belief.log_evidence) if in_positions else belief.posterior.copy()
        stakes[belief.objects == belief.row] *= angle_error(belief.angles, belief.angle) / 180
        sectors = stakes.reshape(len(stakes) * N_SECTORS, -1)
        totals = sectors.sum(axis=1, dtype=float)
        chosen = [k for k in np.argsort(-totals)[: self.n_rivals] if totals[k] > 0]
        return [
            (fst.classes_[k // N_SECTORS], angles[k % N_SECTORS, sectors[k].argmax()], totals[k])
            for k in chosen
        ]


def expected_pose_errors(
    fst: FSTClassifier, label: Any, sigma: float, n_draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Estimate the mean pose error at each of an object's vertices under white noise."""
    own = fst.vertices_of(label)
    vertices, angles = fst.vertices_[own], fst.angles_[own]
    # Where two views tie exactly the first would always win, and so look reliable. Shaking the
    # trajectory slightly, one way and then the other, gives each of them half of the draws.
    shake = rng.normal(0, sigma / 50, vertices.shape)
    noise = rng.normal(0, sigma, (n_draws, vertices.shape[1]))  # shared, for a smooth curve
    errors = np.zeros(len(own))
    for sign in (1, -1):
        shaken = FSTClassifier(fst.closed).fit(vertices + sign * shake, fst.owners_[own], angles)
        for k, vertex in enumerate(vertices):
            errors[k] += angle_error(shaken.predict_angle(vertex + noise), angles[k]).mean() / 2
    return errors


def _unseen_vertices(fst: FSTClassifier, belief: Belief) -> np.ndarray:
    own = np.flatnonzero(fst.owners_ == belief.trajectory)
    return own[angle_error(fst.angles_[own, None], belief.seen_angles).min(axis=1) > SAME_VIEW]
