"""What the recogniser believes after one or more views of an object."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from geon_lab.trajectories.angles import on_circle

N_CELLS = 720  # the posterior is held every half degree
CELL_ANGLES = np.arange(N_CELLS) * 360 / N_CELLS

Doubt = Literal["label", "known", "angle"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Belief:
    """The answer so far, and what to do next.

    Attributes
    ----------
    label
        The most probable learned object, even if the views fit none.
    confidence
        Its posterior probability among the learned objects.
    known
        Whether the views fit it; ``misfit`` is the number behind that.
    angle, uncertainty
        The most probable angle in the latest view, and its expected error, in degrees.
    doubt
        Which of ``label``, ``known`` and ``angle`` is not settled yet, or None.
    next_turn
        Degrees to turn the object by; None when settled, or when no further view can help.
    turned
        For each view, the sum of the turns before it.
    posterior
        p(class, angle): a row for each of the recogniser's ``classes_``, a column for each of
        ``angles``.
    """

    label: Any
    confidence: float
    known: bool
    angle: float
    uncertainty: float
    misfit: float
    doubt: Doubt
    turned: tuple[float, ...]
    posterior: np.ndarray
    # Sums over the views, by class and by angle in the first view; the next view adds to them.
    log_evidence: np.ndarray = field(kw_only=True)
    log_squared: np.ndarray = field(kw_only=True)
    next_turn: float | None = None

    @property
    def looks(self) -> int:
        return len(self.turned)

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

    def __repr__(self) -> str:
        answer = f"{self.label} at {self.angle:.1f}° ± {self.uncertainty:.1f}°"
        if self.known:
            answer += f", confidence {self.confidence:.3f}"
        else:
            answer = f"unknown (nearest: {answer})"
        advice = "" if self.next_turn is None else f"; turn {self.next_turn:+.1f}°"
        return f"<Belief after look {self.looks}: {answer}{advice}>"
