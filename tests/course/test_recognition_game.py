import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from geon_lab.course.recognition_game import RecognitionGame
from geon_lab.course.widgets import LivePicture
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.angles import angle_error, wrap
from geon_lab.trajectories.likelihood import GaussianNoise
from geon_lab.trajectories.recognizer import ViewRecognizer

LABEL = "<i>$\\socket$"  # neither HTML nor mathematics
MISS = 7


@pytest.fixture(scope="module")
def new_game():
    """A socket whose pose takes several looks from any side, and most of all from 90°."""
    table = Turntable(part_mesh(12), size=100)
    recognizer = ViewRecognizer.as_published().set_params(likelihood=GaussianNoise(0.05))
    recognizer.fit([table.render(angle) for angle in range(0, 360, 5)], [LABEL] * 72)

    def new_game(n_parts=2, hidden=LABEL):
        rng = np.random.default_rng(0)
        return RecognitionGame(recognizer, {hidden: table}, rng, n_parts, disturbance=0)

    return new_game


@pytest.fixture(autouse=True)
def without_pixels(monkeypatch):
    """Draw each picture's artists but not its pixels, which would take most of the time."""

    def render(self, values, *_, **__):
        self._draw(figure := Figure(), **values)
        return str(len(figure.axes)).encode()

    monkeypatch.setattr(LivePicture, "render", render)


def turn(game, degrees):
    game.turn.value = degrees
    game.look_button.click()


def look_at_the_ends(game):
    while game.playing:
        turn(game, round(float(wrap(180 * (len(game.looks) % 2) - game.looks[-1].angle))))


def drawn(game):
    game.draw(fig := Figure())
    return [text.get_text() for text in fig.findobj(Text)]


def test_a_part_costs_its_looks_and_then_shows_the_planners(new_game):
    game = new_game()
    assert game.playing and "the planner" not in drawn(game) and "starts\nat ?" in drawn(game)
    look_at_the_ends(game)
    assert game.points == {"you": [len(game.looks)], "planner": [len(game.planned)]}
    assert "&lt;i&gt;" in game.status.value and "<i>" not in game.status.value
    assert "the planner" in drawn(game)
    game.draw(figure := Figure(dpi=30))
    figure.savefig(io.BytesIO())  # the label would fail here if it were read as mathematics
    turns = [text for text in drawn(game) if text.startswith("turn")]
    assert len(turns) == len(game.looks) + len(game.planned) - 2


def test_a_turn_of_zero_is_refused_and_a_double_click_turns_once(new_game):
    game = new_game()
    game.look_button.click()
    assert len(game.looks) == 1 and "0° would only repeat" in game.aim.value
    turn(game, -5)
    game.look_button.click()
    assert game.playing and len(game.looks) == 2
    assert angle_error(game.looks[1].angle, game.looks[0].angle - 5) < 1e-6


def test_late_clicks_neither_score_a_part_again_nor_skip_one(new_game):
    game = new_game()
    look_at_the_ends(game)
    totals, looks = game.totals, len(game.looks)
    turn(game, 45)
    game.give_up_button.click()
    assert (game.totals, len(game.looks)) == (totals, looks)
    game.deal_button.click()
    dealt = game.looks[0].angle
    game.deal_button.click()
    assert game.looks[0].angle == dealt and game.totals == totals


def test_abandoned_parts_lose_the_match_and_a_new_one_starts_from_nothing(new_game):
    game = new_game()
    game.give_up_button.click()
    assert not game.over and "You gave up" in game.status.value
    game.deal_button.click()
    game.give_up_button.click()
    assert game.points["you"] == [MISS, MISS] and "The planner wins" in game.status.value
    assert game.over and game.deal_button.description == "New match"
    game.deal_button.click()
    assert game.totals == {"you": 0, "planner": 0} and game.status.value.startswith("Part 1 of 2")


def test_running_out_of_looks_is_a_miss(new_game):
    game = new_game()
    turn(game, round(float(wrap(90 - game.looks[0].angle))))
    for _ in range(8):
        turn(game, 180)
    assert len(game.looks) == 6 and game.points["you"] == [MISS]
    assert "You ran out of looks" in game.status.value


def test_a_wrong_answer_is_a_miss_for_either_player(new_game):
    game = new_game(n_parts=1, hidden="never learned")
    look_at_the_ends(game)
    assert game.totals == {"you": MISS, "planner": MISS}
    assert "wrong answer" in game.status.value and "A draw" in game.status.value


def test_the_player_wins_when_the_planner_is_half_a_turn_out(new_game):
    game = new_game(n_parts=1)
    game.planned[-1] = game.planned[-1]._replace(angle=game.planned[-1].angle + 180)
    look_at_the_ends(game)
    assert "You win" in game.status.value


def test_the_deals_do_not_depend_on_the_play(new_game):
    idle, busy = new_game(), new_game()
    idle.give_up()
    look_at_the_ends(busy)
    idle.deal()
    busy.deal()
    assert np.array_equal(idle.looks[0].image, busy.looks[0].image)
