"""The whole book, built once and read in a real browser without a network."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from geon_lab.course.index import FIGURES, lessons

pytestmark = pytest.mark.full
MOST_BYTES = 10_000_000  # for a page, with every script, style, font and picture that it loads
FEWEST_LESSONS_THAT_MOVE = 12
LAPTOP, PHONE = 1280, 390  # pixels

# Whatever sticks out of the page, other than inside a box that scrolls or clips it.
STICKING_OUT = """[...document.querySelectorAll(".bd-article *")].filter(element => {
    for (let box = element.parentElement; !box.matches(".bd-article"); box = box.parentElement)
        if (getComputedStyle(box).overflowX != "visible") return false;
    return element.checkVisibility() && !element.closest("mjx-assistive-mml")
        && element.getBoundingClientRect().right > innerWidth + 1;
}).map(element => element.outerHTML.slice(0, 100))"""


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    built = subprocess.run(["geon-lab", "book", "--out", folder], capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    assert not re.search("WARNING|ERROR", built.stderr), built.stderr
    return folder


@pytest.fixture
def read(page, book):
    """Give a function that opens a page, by its name or a lesson's number."""
    page.context.set_offline(True)

    def open_page(name):
        name = f"notebooks/{lessons()[name].stem}" if name in lessons() else name
        page.goto((book / f"{name}.html").as_uri(), wait_until="networkidle")

    return open_page


def test_every_page_is_whole_small_and_fits_the_screen(page, book, read):
    loaded, faults = set(), []
    page.on("requestfinished", lambda request: loaded.add(request.url))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    for path in [book / "index.html", *sorted(book.glob("[a-z]*/*.html"))]:
        loaded.clear()
        read(path.relative_to(book).with_suffix("").as_posix())
        parts = [url.removeprefix(f"{book.as_uri()}/").split("?")[0] for url in loaded]
        assert sum((book / part).stat().st_size for part in parts) < MOST_BYTES, path.name
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("mjx-merror").count() == 0, path.name
        for width in (PHONE, LAPTOP):
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_timeout(300)  # the 3-D view follows the window a moment later
            faults += [f"{path.name} at {width}: {html}" for html in page.evaluate(STICKING_OUT)]
    assert faults == []


def test_every_control_changes_its_picture(page, book, read):
    moving = 0
    for number in lessons():
        read(number)
        moving += bool(page.locator(".player").count())
        for player in page.locator(".player").all():
            frames = json.loads(player.locator("script").text_content())
            assert len(set(frames["pictures"])) > 1, number
            picture = player.locator(".whole img")
            for control in player.locator("input, select").all():
                seen = set()
                for key in ("Home", "End"):
                    control.press(key)
                    seen.add(picture.get_attribute("alt"))
                assert len(seen) == 2, number
            assert picture.get_attribute("src") == frames["pictures"][-1]
    assert moving >= FEWEST_LESSONS_THAT_MOVE


def test_the_3d_view_turns(page, read):
    read("11")
    view = page.locator(".js-plotly-plot canvas").first
    before, box = view.screenshot(), view.bounding_box()
    page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + 20)
    page.mouse.down()
    page.mouse.move(x + 150, y, steps=3)
    page.mouse.up()
    assert view.screenshot() != before


def test_gallery_links_land_on_their_figures(page, book, read):
    read("figures/README")
    links = page.get_by_role("link", name=re.compile(r"Notebook \d\d"))
    addresses = [link.get_attribute("href") for link in links.all()]
    assert len(set(addresses)) == len(FIGURES)
    for name, _, anchor in (address.partition("#") for address in addresses):
        assert f'id="{anchor}"' in (book / "figures" / name).read_text(encoding="utf-8")
    page.locator("a[href$='#dissertation-fig-6-4']").click()
    expect(page.get_by_text("Halton windows on a range image")).to_be_in_viewport()
    expect(page.locator("#dissertation-fig-6-4")).to_be_in_viewport()


def test_the_book_typesets_folds_and_searches(page, book, read):
    read("04")
    expect(page.locator("mjx-container").first).to_be_visible()
    for label in ("Solution", "Draw Figure 6-4."):
        fold = page.locator("details", has_text=label).first
        expect(fold.locator("pre")).to_be_hidden()
        fold.locator("summary").click()
        expect(fold.locator("pre")).to_be_visible()
    page.goto((book / "search.html").as_uri() + "?q=Halton")
    expect(page.locator("#search-results")).to_contain_text("Patch sampling")
    glass, query = (page.locator(f"form.bd-search:visible {tag}") for tag in ("i", "input"))
    assert glass.bounding_box()["x"] + glass.bounding_box()["width"] <= query.bounding_box()["x"]
