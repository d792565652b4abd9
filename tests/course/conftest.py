import shutil

import pytest

from geon_lab.paths import PACKAGE


@pytest.fixture
def page(request):
    """A laptop's browser window. Its last sight goes to ``build/screenshots``."""
    from playwright.sync_api import expect, sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if chromium is None:
        pytest.fail("needs chromium on PATH (on Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(180_000)
        expect.set_options(timeout=180_000)
        yield page
        page.screenshot(path=PACKAGE.parent / f"build/screenshots/{request.node.name}.png")
        browser.close()
