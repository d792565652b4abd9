"""A game: identify a hidden part in fewer looks than the planner needs."""

import functools
from collections.abc import Callable

import ipywidgets
import numpy as np
from matplotlib.figure import Figure

from geon_lab.experiments.fst.machined_parts import Look, active_run
from geon_lab.plots.live import LivePicture
from geon_lab.plots.style import PAGE_WIDTH
from geon_lab.plots.trajectories import describe, plot_posterior, show_view
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import on_circle
from geon_lab.trajectories.recognizer import ViewRecognizer


class RecognitionGame(ipywidgets.VBox):
    """The player chooses the turns; the planner plays the same part from the same photograph.

    Parameters
    ----------
    recognizer : ViewRecognizer
        Fitted to the parts.
    tables : dict
        The `Turntable` of each label that may be hidden.
    rng : numpy.random.Generator
    """

    def __init__(
        self, recognizer: ViewRecognizer, tables: dict[int, Turntable], rng: np.random.Generator
    ) -> None:
        self.recognizer, self.tables, self.rng = recognizer, tables, rng
        self.totals = {"you": 0, "planner": 0}
        self.turn = ipywidgets.IntSlider(45, min=-180, max=180, step=5, description="turn (°)")
        self.look_button = ipywidgets.Button(description="Turn and look", button_style="primary")
        self.deal_button = ipywidgets.Button(description="New part")
        self.status = ipywidgets.Label()
        self._moves = ipywidgets.IntText(0)  # the picture redraws whenever this changes
        self._moves.layout.display = "none"
        self.look_button.on_click(lambda _: self.look())
        self.deal_button.on_click(lambda _: self.deal())
        self.deal()
        picture = LivePicture(self._draw, {"move": self._moves}, (PAGE_WIDTH, 2.4))
        buttons = ipywidgets.HBox([self.turn, self.look_button, self.deal_button])
        super().__init__([buttons, self.status, picture])

    def deal(self) -> None:
        """Hide a new part at a new angle."""
        self.label = int(self.rng.choice(list(self.tables)))
        self._shoot: Callable[[float], np.ndarray] = functools.partial(
            self.tables[self.label].photograph, rng=self.rng
        )
        self.planned = active_run(self.recognizer, self._shoot, self.rng.uniform(0, 360))
        self.looks = self.planned[:1]
        self._report()

    def look(self) -> None:
        """Make the chosen turn and fuse the new view."""
        angle = float(on_circle(self.looks[-1].angle + self.turn.value))
        image = self._shoot(angle)
        belief = self.recognizer.observe(image, self.looks[-1].belief, self.turn.value)
        self.looks.append(Look(angle, image, belief, self.recognizer.observe(image)))
        self._report()

    def _report(self) -> None:
        last = self.looks[-1]
        self.look_button.disabled = last.belief.doubt is None
        if last.belief.doubt is None:
            self.totals["you"] += len(self.looks)
            self.totals["planner"] += len(self.planned)
            self.status.value = (
                f"It is {self.label} at {last.angle:.0f}°. Looks: you {len(self.looks)}, planner "
                f"{len(self.planned)}. In all: {self.totals['you']} to {self.totals['planner']}."
            )
        else:
            doubts = {"label": "the class", "angle": "the angle", "known": "whether it is known"}
            self.status.value = f"Look {len(self.looks)}: {doubts[last.belief.doubt]} is in doubt."
        self._moves.value += 1

    def _draw(self, fig: Figure, move: int) -> None:
        left, right = fig.subplots(1, 2, width_ratios=[1, 2])
        show_view(left, self.looks[-1].image, describe(self.looks[-1].belief))
        plot_posterior(right, self.looks[-1].belief, self.recognizer.classes_)
