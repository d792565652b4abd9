"""The handouts in a real JupyterLab, used as a student would."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from geon_lab.cli import main
from geon_lab.commands.runner.cells import read_notebook
from geon_lab.course.index import lessons
from geon_lab.course.widgets import RUN_AGAIN
from geon_lab.sensors.captures import read_labelled_captures

pytestmark = pytest.mark.full
FOLDERS = ("JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "GEON_LAB_DATA")
FOLDERS += ("JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR")

# Lesson 22 takes long to reach its game.
GAME = """
import numpy as np
from geon_lab.course import lesson
from geon_lab.experiments.fst.machined_parts import published_recognizer, turntable
from geon_lab.course.recognition_game import RecognitionGame

lesson.start()
sockets = {label: turntable(label) for label in (11, 12, 21, 22)}
game = RecognitionGame(published_recognizer(), sockets, np.random.default_rng(0), n_parts=2)
lesson.show_widget(game)
"""


@pytest.fixture
def lab(tmp_path):
    """Start JupyterLab on a folder of handouts, and give its address and token."""
    assert main(["handouts", "--out", str(tmp_path)]) == 0
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={tmp_path}"]
    environment = os.environ | {name: str(tmp_path / f".{name}") for name in FOLDERS}

    with subprocess.Popen(command, env=environment) as server:
        try:
            for _ in range(600):
                if started := list(tmp_path.glob(".JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
                    break
                time.sleep(0.2)
            yield json.loads(next(started[0].parent.glob("jpserver-*.json")).read_text())
        finally:
            server.terminate()


@pytest.fixture
def run_in_lab(lab, page):
    """Give a function that opens a notebook and runs it all."""

    def run(name):
        page.goto(f"{lab['url']}lab/tree/{name}?token={lab['token']}")
        page.get_by_text("| Idle").wait_for()
        choose(page, "Run", "Run All Cells")

    yield run
    in_the_way = ".jp-Dialog, .jp-Notification-Toast, [data-mime-type$='stderr']"
    assert page.locator(in_the_way).count() == 0


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def button(page, name):
    return page.locator(".jp-Notebook").get_by_role("button", name=name, exact=True)


def wait_for_the_last_check(page):
    expect(page.locator(".jp-CodeCell").last).to_contain_text("Not done yet")
    page.get_by_text("| Idle").wait_for()


def test_a_student_works_through_a_handout_and_reopens_it(run_in_lab, page, tmp_path):
    run_in_lab(name := lessons()["04"].name)
    wait_for_the_last_check(page)
    expect(page.get_by_text("Solution", exact=True)).to_have_count(0)

    blank = page.locator(".jp-CodeCell", has_text="eleventh = ...")
    blank.scroll_into_view_if_needed()
    blank.locator(".cm-content").fill("eleventh = 0.704; centers = part_map = None")
    page.keyboard.press("Shift+Enter")
    check = page.locator(".jp-CodeCell.jp-mod-active")
    expect(check.locator(".jp-InputPlaceholder")).to_contain_text("Run this cell to check")
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-OutputArea", has_text="Correct.")).to_have_count(1)

    cell = page.locator(".jp-CodeCell", has_text="A slider for the number of random points")
    cell.scroll_into_view_if_needed()
    picture = cell.locator("img:visible")  # the live one, and no stand-in beside it
    before, source = picture.screenshot(), picture.get_attribute("src")
    cell.locator(".noUi-base").click()
    expect(picture).not_to_have_attribute("src", source)
    assert picture.screenshot() != before

    choose(page, "Kernel", "Restart Kernel…")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    page.get_by_text("| Idle").wait_for()
    choose(page, "File", "Save Notebook")
    page.get_by_text("Saving completed").wait_for()
    assert "widget-view" in (tmp_path / name).read_text(encoding="utf-8")
    page.reload()
    page.get_by_text("| Idle").wait_for()
    cell.scroll_into_view_if_needed()
    expect(stand_in := cell.locator(".geon-stand-in")).to_be_visible()
    assert stand_in.bounding_box()["height"] > 100
    assert RUN_AGAIN in stand_in.evaluate("box => getComputedStyle(box, '::after').content")
    expect(cell.get_by_text("model not found")).to_be_hidden()

    # A copy that Jupyter has not signed is what a half-run lesson becomes.
    saved = (tmp_path / name).read_text(encoding="utf-8")
    (tmp_path / "half.ipynb").write_text(saved.replace("Halton", "halton", 1), encoding="utf-8")
    # In a workspace of its own, for the original's styles would apply to it too.
    page.goto(page.url.split("/lab")[0] + "/lab/workspaces/copy/tree/half.ipynb")
    cell = page.locator(".jp-CodeCell:visible", has_text="A slider for the number of random points")
    page.get_by_text("| Idle").wait_for()
    cell.scroll_into_view_if_needed()
    expect(cell.locator("img:visible")).to_have_count(1)
    expect(cell.locator(".geon-stand-in")).to_be_hidden()


def test_the_desk_saves_and_relabels_a_capture(run_in_lab, page, tmp_path):
    run_in_lab(lessons()["03"].name)
    wait_for_the_last_check(page)
    desk = page.locator(".jp-CodeCell", has_text="# Open the desk.")
    desk.scroll_into_view_if_needed()
    button(page, "Next").click()
    button(page, "Save").click()
    expect(desk).to_contain_text("Saved a cone")
    desk.locator("select").select_option(index=1)
    expect(button(page, "Relabel")).to_be_enabled()
    desk.locator(".widget-text input").fill("box")
    button(page, "Relabel").click()
    expect(desk).to_contain_text("is now a box")
    assert read_labelled_captures(tmp_path / ".GEON_LAB_DATA/captures")[2] == [{1: "box"}]


def test_the_game_counts_a_double_click_once_and_ends(run_in_lab, page, tmp_path):
    notebook = read_notebook(lessons()["22"])
    notebook.cells = [new_code_cell(GAME)]
    nbformat.write(notebook, tmp_path / "game.ipynb")
    run_in_lab("game.ipynb")
    game = page.locator(".recognition-game")
    expect(game).to_contain_text("Part 1 of 2, look 1 of")
    button(page, "Turn and look").click()
    expect(game).to_contain_text("0° would only repeat the view")
    game.locator(".widget-readout").fill("45")
    page.keyboard.press("Enter")
    expect(game).to_contain_text("This turn takes it")
    button(page, "Turn and look").dblclick()
    expect(game).to_contain_text("look 2 of")
    button(page, "Give up").dblclick()
    expect(game).to_contain_text("You gave up; the planner settled it")
    button(page, "Next part").dblclick()
    expect(game).to_contain_text("Part 2 of 2, look 1 of")
    button(page, "Give up").click()
    expect(game).to_contain_text("The planner wins")
    expect(button(page, "New match")).to_be_enabled()
