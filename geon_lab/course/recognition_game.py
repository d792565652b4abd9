"""A game: identify hidden parts in fewer looks than the planner needs."""

import functools
import html
from collections.abc import Sequence

import ipywidgets
import numpy as np
from matplotlib.figure import Figure, SubFigure

from geon_lab.course.widgets import LivePicture
from geon_lab.experiments.fst.machined_parts import Look, active_run, take_look
from geon_lab.experiments.fst.turntable import FAR_OUT
from geon_lab.plots.style import PAGE_WIDTH
from geon_lab.plots.trajectories import describe, plot_posterior, show_view
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_text
from geon_lab.trajectories.recognizer import ViewRecognizer

DOUBTS = {"label": "the class", "angle": "the angle", "known": "whether the part is a learned one"}


class RecognitionGame(ipywidgets.VBox):
    """The player chooses the turns; the planner plays the same part from the same photograph.

    A part costs as many points as it took looks. A miss (given up, never settled, or settled
    wrongly) costs one more than the recogniser's ``max_looks``. The lower total wins the match.
    ``tables`` has the labels that may be hidden; ``looks`` and ``planned`` are the two runs.
    """

    def __init__(
        self,
        recognizer: ViewRecognizer,
        tables: dict[int, Turntable],
        rng: np.random.Generator,
        n_parts: int = 5,
        disturbance: float = 1.0,
    ) -> None:
        if n_parts < 1 or not tables:
            raise ValueError("a match needs at least one part")
        self.recognizer, self.tables, self.rng = recognizer, tables, rng
        self.n_parts, self.disturbance = n_parts, disturbance
        self.points: dict[str, list[int]] = {"you": [], "planner": []}
        self.turn = ipywidgets.IntSlider(0, min=-180, max=180, step=5, description="turn (°)")
        self.look_button = ipywidgets.Button(description="Turn and look", button_style="primary")
        self.give_up_button = ipywidgets.Button(description="Give up")
        self.deal_button = ipywidgets.Button()
        self.status, self.aim, self.scoreboard = (ipywidgets.HTML() for _ in range(3))
        self._hide_a_part()
        self._picture = LivePicture(self.draw, {}, (PAGE_WIDTH, 3.6))
        self._report(redraw=False)

        self.turn.observe(lambda _: self._show_aim(), "value")
        self.look_button.on_click(lambda _: self.look())
        self.give_up_button.on_click(lambda _: self.give_up())
        self.deal_button.on_click(lambda _: self.deal())
        controls = [self.turn, self.look_button, self.give_up_button, self.deal_button]
        row = ipywidgets.HBox(controls, layout={"flex_flow": "row wrap"})
        super().__init__([self.status, row, self.aim, self._picture, self.scoreboard])
        self.add_class("recognition-game")

    @property
    def totals(self) -> dict[str, int]:
        """Each player's points so far in this match."""
        return {player: sum(points) for player, points in self.points.items()}

    @property
    def over(self) -> bool:
        """Whether every part of the match has been scored."""
        return len(self.points["you"]) == self.n_parts

    # The second click of a double click is sent before the browser hears that its button is
    # disabled, so each move tests for itself whether it is allowed.

    def look(self) -> None:
        """Make the chosen turn and fuse the new view."""
        if not self.playing:
            return
        if self.turn.value == 0:
            self._show_aim("<b>A turn of 0° would only repeat the view: move the slider.</b>")
            return
        self.looks.append(take_look(self.recognizer, self._shoot, self.turn.value, self.looks[-1]))
        self._score_if_finished()
        self._report()

    def give_up(self) -> None:
        """Abandon the part, which counts as a miss."""
        if self.playing:
            self._score()
            self._report()

    def deal(self) -> None:
        """Once a part is scored, hide the next; after the last, begin a new match."""
        if self.playing:
            return
        if self.over:
            self.points = {player: [] for player in self.points}
        self._hide_a_part()
        self._report()

    def draw(self, fig: Figure) -> None:
        """Draw the player's looks, above their posterior or, once scored, the planner's looks."""
        above, below = np.asarray(fig.subfigures(2, 1))
        self._draw_run(above, "you", self.looks)
        if self.playing:
            ax = plot_posterior(below.subplots(), self.looks[-1].belief, self.recognizer.classes_)
            ax.set_title("what all your looks say: each class's probability, by angle")
        else:
            self._draw_run(below, "the planner", self.planned)

    def _hide_a_part(self) -> None:
        self.label = list(self.tables)[self.rng.integers(len(self.tables))]
        faults = np.random.default_rng(self.rng.integers(2**63))
        self._shoot = functools.partial(
            self.tables[self.label].photograph, rng=faults, disturbance=self.disturbance
        )
        self.planned = active_run(self.recognizer, self._shoot, self.rng.uniform(0, 360))
        self.looks, self.playing = self.planned[:1], True
        self._score_if_finished()

    def _score_if_finished(self) -> None:
        if self.looks[-1].belief.doubt is None or len(self.looks) >= self.recognizer.max_looks:
            self._score()

    def _score(self) -> None:
        self.playing = False
        for player, run in {"you": self.looks, "planner": self.planned}.items():
            missed = self._miss(run) is not None
            self.points[player].append(self.recognizer.max_looks + 1 if missed else len(run))

    def _miss(self, run: Sequence[Look]) -> str | None:
        """Say why a finished run is a miss, if it is one."""
        last = run[-1]
        if last.belief.doubt is not None:
            return "ran out of looks" if len(run) >= self.recognizer.max_looks else "gave up"
        if last.belief.label != self.label or last.error > FAR_OUT:
            return "settled on a wrong answer"
        return None

    def _report(self, redraw: bool = True) -> None:
        self.turn.value = 0  # so a double click cannot make the same turn twice
        for control in (self.turn, self.look_button, self.give_up_button):
            control.disabled = not self.playing
        self.deal_button.disabled = self.playing
        self.deal_button.description = "New match" if self.over else "Next part"
        self._show_aim()
        self.scoreboard.value = self._scores()
        if redraw:
            self._picture.redraw()
        self.status.value = self._news()

    def _news(self) -> str:
        part = f"Part {len(self.points['you']) + self.playing} of {self.n_parts}"
        if self.playing and (doubt := self.looks[-1].belief.doubt):
            look = f"look {len(self.looks)} of at most {self.recognizer.max_looks}"
            return f"{part}, {look}: {DOUBTS[doubt]} is in doubt."
        yours, planners = (
            self._miss(run) or f"settled it at look {len(run)}"
            for run in (self.looks, self.planned)
        )
        news = f"{part} was {html.escape(str(self.label))}. You {yours}; the planner {planners}."
        if not self.over:
            return news
        you, planner = self.totals.values()
        verdict = "You win" if you < planner else "The planner wins" if planner < you else "A draw"
        return f"{news} <b>{verdict}: your {you} points to the planner's {planner}.</b>"

    def _show_aim(self, at_zero: str = "Choose a turn.") -> None:
        believed = self.looks[-1].belief.angle
        now, then = angle_text(believed, 0), angle_text(believed + self.turn.value, 0)
        aim = f"This turn takes it to {then}." if self.turn.value else at_zero
        self.aim.value = f"The part seems to be at {now}. {aim}" if self.playing else "&nbsp;"

    def _scores(self) -> str:
        rows = [["part", *range(1, self.n_parts + 1), "total"]]
        for player, points in self.points.items():
            rows.append([player, *points, *"·" * (self.n_parts - len(points)), sum(points)])
        cell = "<td style='padding: 0 0.8em; text-align: right'>{}</td>".format
        table = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
        miss = self.recognizer.max_looks + 1
        return f"<table>{table}</table>A look costs 1 point, and a miss {miss}. Aim low."

    def _draw_run(self, fig: SubFigure, player: str, run: Sequence[Look]) -> None:
        """Draw a row of photographs, each with the turn that led to it and the belief after it."""
        fig.supylabel(player)
        slots = fig.add_gridspec(1, self.recognizer.max_looks)
        turns = [f"turned {turn:+.0f}°\nto" for turn in np.diff(run[-1].belief.turned)]
        for k, (look, turn) in enumerate(zip(run, ["starts\nat", *turns], strict=True)):
            truth = "?" if self.playing else angle_text(look.angle, 0)
            ax = show_view(fig.add_subplot(slots[k]), look.image, f"{turn} {truth}")
            said = ax.text(0.5, -0.04, describe(look.belief), transform=ax.transAxes)
            said.set(ha="center", va="top", size=6.5, parse_math=False)
