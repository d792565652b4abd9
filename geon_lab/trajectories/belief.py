"""What the recogniser believes after one or more views of an object."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from PIL import Image

from geon_lab.drawing import png_from_picture
from geon_lab.trajectories.album import Album
from geon_lab.trajectories.angles import angle_text, on_circle
from geon_lab.trajectories.bayes import CELL_ANGLES
from geon_lab.trajectories.belief_picture import Tile, draw_belief

Doubt = Literal["label", "known", "angle"] | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Belief:
    """The answer so far, and what to do next. In a notebook it displays as its `picture`.

    Attributes
    ----------
    label : int or str
        The most probable learned object, even if the views fit none.
    position : str or None
        The most probable of its positions; None if it has only one.
    confidence : float
        Its posterior probability among the learned objects.
    angle, uncertainty : float
        The most probable angle in the latest view, and its expected error, in degrees.
    known : bool
        Whether the views fit that object. Without the `Strangers` check it is always true.
    misfit : float
        The number behind ``known``; NaN without that check.
    doubt : str or None
        Which of ``label``, ``known`` and ``angle`` is not settled yet.
    next_turn : float or None
        Degrees to turn the object by; None when settled, or when no further view can help.
    turned : tuple of float
        For each view, the sum of the turns before it.
    posterior : ndarray
        p(object, angle): a row for each of ``labels``, a column for each of ``angles``.
    labels : ndarray
        The recogniser's ``classes_``.
    row, trajectory : int
        The row of ``label`` there, and that of its ``position`` in the arrays below.
    objects, positions : ndarray
        Each trajectory's row of ``labels``, and the name of its position.
    log_evidence, log_squared : ndarray
        For each trajectory and angle, sums over the views of the log-likelihoods and of the
        logarithms of the squared distances. The next view adds to them.
    features : ndarray
        A row for each view so far.
    color_share : float or None
        How much of their squared distance from the trajectory lies in colour, if that can be told.
    n_objects : int
        How many objects an unknown picture seems to show; otherwise 1.
    cutout : ndarray or None
        The object in the latest view, as it was framed; None from ``observe_features``.
    album : Album
        The recogniser's pictures of its learned views.

    Examples
    --------
    >>> import geon_lab as gl
    >>> angles = np.arange(0, 360, 30)
    >>> ring = np.column_stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))])
    >>> views = gl.ViewRecognizer.as_published().fit_features(ring, ["dial"] * 12, angles)
    >>> belief = views.observe_features(np.array([0.0, 1.0]))
    >>> belief.name, round(belief.angle)
    ('dial', 90)
    """

    label: Any
    confidence: float
    angle: float
    uncertainty: float
    doubt: Doubt
    turned: tuple[float, ...]
    posterior: np.ndarray
    labels: np.ndarray
    row: int
    trajectory: int
    objects: np.ndarray
    positions: np.ndarray
    log_evidence: np.ndarray
    log_squared: np.ndarray
    features: np.ndarray
    album: Album
    color_share: float | None = None
    n_objects: int = 1
    cutout: np.ndarray | None = None
    known: bool = True
    misfit: float = np.nan
    next_turn: float | None = None

    @property
    def position(self) -> str | None:
        """The name of the object's most probable position; None if it has only one."""
        several = np.count_nonzero(self.objects == self.row) > 1
        return (str(self.positions[self.trajectory]) or None) if several else None

    @property
    def looks(self) -> int:
        """The number of views so far."""
        return len(self.turned)

    @cached_property
    def nearest(self) -> np.ndarray:
        """The least squared distance from each trajectory, as a geometric mean over the views."""
        return np.exp(self.log_squared.min(axis=1) / self.looks)

    @property
    def angles(self) -> np.ndarray:
        """The angle in the latest view that each column of ``posterior`` stands for."""
        return on_circle(CELL_ANGLES + self.turned[-1])

    @property
    def seen_angles(self) -> np.ndarray:
        """The angle in each view so far, if ``angle`` is right."""
        return on_circle(self.angle - self.turned[-1] + np.array(self.turned))

    @property
    def name(self) -> str:
        """What to display: the label, or "unknown"."""
        return str(self.label) if self.known else "unknown"

    @property
    def rival_row(self) -> int | None:
        """The row of the next most probable object; None if only one was learned."""
        return next((int(row) for row in self.objects[self._ranked] if row != self.row), None)

    @property
    def rival(self) -> Any:
        """That object's label, or None."""
        return None if (row := self.rival_row) is None else self.labels[[row]].tolist()[0]

    def best_trajectory(self, row: int) -> int:
        """Return the most probable trajectory of the object in this row of ``labels``."""
        return int(self._ranked[self.objects[self._ranked] == row][0])

    def picture(self) -> Image.Image:
        """Draw the cut-out, the nearest learned view, the rival and the posterior over angle.

        A notebook shows this for a belief that ends a cell.

        Returns
        -------
        PIL.Image.Image
            Write it to a file with its ``save`` method.
        """
        tiles = [Tile("cut-out", self.cutout, f"look {self.looks}")]
        tiles.append(self._tile("nearest learned view", self.trajectory, self.angle))
        if self.rival_row is not None:
            rival = self.best_trajectory(self.rival_row)
            tiles.append(self._tile("rival", rival, self.angles[self.log_evidence[rival].argmax()]))
        return draw_belief(str(self), tiles, self.angles)

    @cached_property
    def _ranked(self) -> np.ndarray:
        """The trajectories by their evidence, for the posterior rounds all hopeless ones alike."""
        return np.argsort(-np.logaddexp.reduce(self.log_evidence, axis=1), kind="stable")

    def _tile(self, title: str, trajectory: int, angle: float) -> Tile:
        row = self.objects[trajectory]
        label, curve = self.labels[[row]].tolist()[0], self.posterior[row]
        angle, view = self.album.nearest(label, angle, self.positions[trajectory]) or (angle, None)
        caption = f"at {angle_text(angle, 0)}, p = {curve.sum():.3f}"
        return Tile(title, view, str(label), caption, curve)

    def __str__(self) -> str:
        where = f" ({self.position})" if self.position else ""
        answer = f"{self.label}{where} at {angle_text(self.angle)} ± {self.uncertainty:.1f}°"
        if self.known:
            answer += f", confidence {self.confidence:.3f}"
        elif self.n_objects > 1:
            answer = f"unknown (the picture seems to show {self.n_objects} objects)"
        else:
            answer = f"unknown (nearest: {answer})"
        return answer if self.next_turn is None else f"{answer}; turn {self.next_turn:+z.1f}°"

    def __repr__(self) -> str:
        return f"<Belief after look {self.looks}: {self}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        picture = self.picture()
        return png_from_picture(picture), {"width": picture.width // 2}  # sharp on a dense screen
