"""Rewrite the measured figures in the README and the manual from the committed tables.

A page marks a place as ``<!-- scenes.cropped -->…<!-- end -->``. What stands between the marks is
the text that ``cropped()`` in ``scenes.py``, beside this file, returns.
"""

import re
import runpy
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
PAGES = [HERE.parent.parent / "README.md", *sorted(HERE.parent.glob("*.md"))]
MARKED = re.compile(r"(<!-- (\w+)\.(\w+) -->).*?(<!-- end -->)", re.DOTALL)


@cache
def topic(name):
    return runpy.run_path(str(HERE / f"{name}.py"))


def refreshed(page):
    """Return a page's text with every marked place computed anew."""

    def fill(mark):
        text = topic(mark[2])[mark[3]]()
        # A table needs blank lines round it; a figure inside a sentence must have none.
        return mark[1] + (f"\n\n{text}\n\n" if "\n" in text else text) + mark[4]

    return MARKED.sub(fill, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page), encoding="utf-8")
