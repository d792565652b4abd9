import runpy
from pathlib import Path

import pytest

REFRESH = runpy.run_path(str(Path(__file__).parent.parent / "docs/tables/refresh.py"))


@pytest.mark.parametrize("page", REFRESH["PAGES"], ids=lambda page: page.name)
def test_a_page_gives_the_figures_of_the_committed_tables(page):
    current = REFRESH["refreshed"](page)
    assert page.read_text(encoding="utf-8") == current, "run: python docs/tables/refresh.py"
