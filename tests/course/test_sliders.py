"""The frames behind the book's sliders, and the pages that hold them."""

import base64
import io
import json
import math

import ipywidgets
import lesson_pages
import nbformat
import pytest
import sliders
from frames import MOST_FRAMES, book_steps, frames_of
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from geon_lab.course import index
from geon_lab.course.widgets import LivePicture


@pytest.mark.parametrize(
    ("control", "values"),
    [
        (ipywidgets.IntSlider(3, 1, 7, 2), [1, 3, 5, 7]),
        (ipywidgets.FloatSlider(0.3, min=0, max=0.3, step=0.1), [0, 0.1, 0.2, 0.3]),
        (ipywidgets.FloatSlider(0.25, min=0, max=1, step=0.5), [0, 0.25, 0.5, 1]),
        (ipywidgets.FloatLogSlider(10, min=0, max=2, step=1), [1, 10, 100]),
        (ipywidgets.Dropdown(options={"low": 1, "high": 9}), [1, 9]),
        (ipywidgets.ToggleButtons(options=["ab", "cd"]), ["ab", "cd"]),
        (ipywidgets.Checkbox(), [False, True]),
    ],
)
def test_a_small_control_keeps_every_step(control, values):
    assert [value for _, value in book_steps({"x": control}, {})["x"]] == values


def test_large_controls_are_thinned_around_their_starting_values():
    controls = {name: ipywidgets.IntSlider(37) for name in "abc"}
    steps = book_steps(controls, {"c": [5, 50]})
    assert MOST_FRAMES / 2 < math.prod(map(len, steps.values())) <= MOST_FRAMES
    assert ("37", 37) in steps["a"]
    assert steps["c"] == [("5", 5), ("50", 50)]


def test_each_frame_shows_its_own_combination():
    def draw(fig, red, blue):
        fig.set_facecolor((red / 2, 0, blue))

    controls = {"red": ipywidgets.IntSlider(1, 0, 2), "blue": ipywidgets.IntSlider(0, 0, 1)}
    frames = frames_of(LivePicture(draw, controls, (0.2, 0.2)))
    files = [io.BytesIO(base64.b64decode(uri.split(",")[1])) for uri in frames["pictures"]]
    pixels = [Image.open(file).getpixel((5, 5)) for file in files]
    seen = [(round(pixel[0] / 127), round(pixel[2] / 255)) for pixel in pixels]
    assert seen == [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)]
    assert [control["start"] for control in frames["controls"]] == [1, 0]


def test_a_frame_names_its_panels_and_joins_those_that_overlap():
    def draw(fig, n):
        left, _ = fig.subplots(1, 2, gridspec_kw={"wspace": 0.6})
        left.twinx()

    live = LivePicture(draw, {"n": ipywidgets.IntSlider(0, 0, 0)}, (6, 2))
    ((left, right),) = frames_of(live)["panels"]
    left, right = sorted([left, right])
    assert 0 <= left[0] < left[0] + left[2] <= right[0] < right[0] + right[2] <= 600


def test_a_prompt_to_try_becomes_a_box():
    cell = {"cell_type": "markdown", "source": ["Before.\n\n**Try it.** Turn\n", "it.\n\nAfter."]}
    (cell,) = json.loads(lesson_pages.lesson_page(json.dumps({"cells": [cell]}), "05", {}))["cells"]
    box = "```{admonition} Try it\n:class: tip\n\nTurn\nit.\n```"
    assert cell["source"] == f"Before.\n\n{box}\n\nAfter."


def test_a_label_cannot_end_the_players_script():
    assert lesson_pages.player({"name": "</script><b>"}).count("</script>") == 1


def test_frames_are_drawn_without_the_readers_data_or_the_later_cells(tmp_path, monkeypatch):
    live = """
import ipywidgets
from geon_lab.course import lesson
from geon_lab.paths import data_folder
n = ipywidgets.IntSlider(0, 0, 2, description=str((data_folder() / "private").exists()))
lesson.live(lambda fig, n: fig.suptitle(n), n=n)"""
    cells = [new_code_cell(live), new_code_cell("raise RuntimeError")]
    nbformat.write(new_notebook(cells=cells), path := tmp_path / "05_tiny.ipynb")
    (tmp_path / "private").touch()
    monkeypatch.setenv("GEON_LAB_DATA", str(tmp_path))
    monkeypatch.setattr(index, "lessons", lambda: {"05": path})
    monkeypatch.setattr(sliders, "cache_folder", lambda: tmp_path / "cache")
    sliders.draw_all(tmp_path)
    (frames,) = json.loads((tmp_path / "05.json").read_bytes())[cells[0].id]
    assert (frames["controls"][0]["name"], len(set(frames["pictures"]))) == ("False", 3)

    monkeypatch.setattr(sliders, "execute", None)  # a second build runs nothing
    sliders.draw_all(tmp_path)
