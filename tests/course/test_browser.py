"""JupyterLab and the book, in a real browser. Screenshots go to ``build/screenshots``."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from geon_lab.course.index import lessons
from geon_lab.paths import PACKAGE

pytestmark = pytest.mark.full
SCREENSHOTS = PACKAGE.parent / "build" / "screenshots"


@pytest.fixture
def page():
    chromium = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if chromium is None:
        pytest.fail("needs chromium on PATH (on Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        yield page
        browser.close()


@pytest.fixture
def lab_address(tmp_path):
    shutil.copy(lessons()["05"], tmp_path)
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={tmp_path}"]
    environment = os.environ | {name: str(tmp_path / f".{name}") for name in folders}
    with subprocess.Popen(command, env=environment) as server:
        try:
            for _ in range(600):
                if started := list(tmp_path.glob(".JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
                    break
                time.sleep(0.2)
            info = json.loads(next(started[0].parent.glob("jpserver-*.json")).read_text())
            yield f"{info['url']}lab/tree/{lessons()['05'].name}?token={info['token']}"
        finally:
            server.terminate()


def test_a_slider_changes_the_picture_in_jupyterlab(page, lab_address):
    page.goto(lab_address)
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    page.locator(".jp-Notebook").get_by_text("f(0) = 0.13").last.wait_for()
    page.get_by_text("| Idle").wait_for()
    picture = page.locator("img.widget-image")
    page.locator(".jp-WindowedPanel-outer").hover()
    for _ in range(60):  # JupyterLab draws only the cells that are in view
        if picture.is_visible():
            break
        page.mouse.wheel(0, -300)
        page.wait_for_timeout(300)
    picture.scroll_into_view_if_needed()
    before = picture.screenshot()
    source = picture.get_attribute("src")
    page.locator(".noUi-base").first.click()
    expect(picture).not_to_have_attribute("src", source)
    assert picture.screenshot() != before
    page.screenshot(path=SCREENSHOTS / "lab.png")
    in_the_way = ".jp-Dialog, .jp-Notification-Toast, [data-mime-type$='stderr']"
    assert page.locator(in_the_way).count() == 0


def test_the_book_typesets_folds_and_searches_offline(page, tmp_path):
    command = ["geon-lab", "book", "--out", tmp_path]
    built = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "WARNING" not in built.stderr
    assert "ERROR" not in built.stderr
    page.context.set_offline(True)
    for name in ("index", "docs/api", "figures/README", f"notebooks/{lessons()['05'].stem}"):
        page.goto((tmp_path / f"{name}.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.screenshot(path=SCREENSHOTS / f"book-{name.split('/')[0]}.png")
    expect(page.locator("mjx-container").first).to_be_visible()
    solution = page.locator("details", has_text="Solution").locator("pre").first
    expect(solution).to_be_hidden()
    page.get_by_text("Solution", exact=True).first.click()
    expect(solution).to_be_visible()
    page.goto((tmp_path / "search.html").as_uri() + "?q=Halton")
    expect(page.locator("#search-results")).to_contain_text("Patch sampling")
