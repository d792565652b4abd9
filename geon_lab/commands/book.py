"""`geon-lab book`: build the static site that ``docs/conf.py`` describes."""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from geon_lab.commands.output_folder import OutputFolder
from geon_lab.paths import IN_CHECKOUT, PACKAGE

# Where Sphinx writes. Only the build tells the exact names, and those are checked again.
SITE = ("README.html", "search.html", "docs/*.html", "notebooks/*.html")
SITE_PARTS = ("_images/*", "_sources/**/*", "_static/**/*")


def run(out: Path) -> None:
    """Draw the sliders' frames, build the site, and copy it to ``out``."""
    if not IN_CHECKOUT:
        raise ValueError("the book needs the docs and figures: build it in a checkout")
    root, output = PACKAGE.parent, OutputFolder(out, "book")
    output.check(["index.html", *_files(out, SITE + SITE_PARTS)])
    with tempfile.TemporaryDirectory() as temporary:
        site, trees = Path(temporary, "site"), Path(temporary, "trees")
        command = [sys.executable, "-m", "sphinx", "-q", "-c", root / "docs", "-d", trees]
        runpy.run_path(str(root / "docs/book/sliders.py"))["draw_all"](Path(temporary))
        command += ["-D", f"frames_folder={temporary}"]
        if subprocess.run(list(map(str, [*command, root, site])), check=False).returncode:
            raise ValueError("Sphinx could not build the book; its messages are above")
        files = {name: (site / name).read_bytes() for name in _files(site, ("**/*",))}
    output.write({**files, "index.html": files["README.html"]})
    print(f"Open {out / 'index.html'}")


def _files(folder: Path, patterns: tuple[str, ...]) -> list[str]:
    found = (path for pattern in patterns for path in folder.glob(pattern))
    return [path.relative_to(folder).as_posix() for path in found if path.is_file()]
