import io

import numpy as np
from matplotlib.figure import Figure

from geon_lab.experiments.fst.machined_parts import Look
from geon_lab.plots.recognition_game import RecognitionGame
from geon_lab.plots.trajectories import plot_run
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories.recognizer import ViewRecognizer


def learn(table, label):
    return ViewRecognizer().fit([table.render(a) for a in range(0, 360, 10)], [label] * 36)


def test_the_buttons_play_a_round():
    table = Turntable(part_mesh(12), size=100)
    game = RecognitionGame(learn(table, 12), {12: table}, np.random.default_rng(0))
    while game.look_button.disabled:
        game.deal_button.click()
    picture, totals = game.children[-1].picture, dict(game.totals)
    before = bytes(picture.value)
    while not game.look_button.disabled and len(game.looks) < 9:
        game.look_button.click()
    assert game.looks[1].angle == np.round((game.looks[0].angle + 45) % 360, 9)
    assert bytes(picture.value) != before and game.status.value.startswith("It is 12")
    assert game.totals["you"] == totals["you"] + len(game.looks)


def test_labels_stay_text_and_unknown_shows():
    recognizer = learn(table := Turntable(part_mesh(12), size=100), r"$\broken$")
    images = [table.render(0), np.pad(np.tri(30, dtype=np.uint8) * 255, 5)]
    looks = [Look(0, image, recognizer.observe(image)) for image in images]
    axes = plot_run(fig := Figure(), looks, recognizer.classes_)
    fig.savefig(io.BytesIO())
    assert [ax.get_title().split()[1] for ax in axes[1]] == [r"$\broken$", "unknown"]
