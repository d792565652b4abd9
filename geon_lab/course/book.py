"""`geon-lab book`: the lessons, the gallery, the manual and the API as one static site."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import geon_lab
from geon_lab.course.index import lessons
from geon_lab.paths import IN_CHECKOUT, PACKAGE

SETTINGS = {
    "project": "geon_lab",
    "author": "the geon_lab maintainers",
    "html_title": "geon_lab",
    "html_theme": "sphinx_book_theme",
    "html_show_copyright": False,
    "html_theme_options": {"home_page_in_toc": True, "navbar_persistent": []},
    "root_doc": "README",
    "extensions": [
        "myst_nb",
        "sphinx.ext.autodoc",
        "sphinx.ext.napoleon",
        "sphinx.ext.mathjax",
        "sphinx-mathjax-offline",  # the book typesets its mathematics without a network
    ],
    "myst_enable_extensions": ["dollarmath", "amsmath"],
    "myst_heading_anchors": 3,
    "nb_execution_mode": "off",  # the committed outputs come from a full run
    "autodoc_member_order": "bysource",
    "autodoc_typehints": "description",
    "default_role": "code",
}
# scikit-learn adds these to every estimator, with links into its own manual.
GENERATED_METHODS = [
    f"set_{method}_request"
    for method in ("fit", "partial_fit", "predict", "predict_proba", "score", "transform")
] + ["get_metadata_routing", "set_output"]
PAGES = ("README.md", "CHANGELOG.md", "docs/*.md", "figures/README.md", "figures/*/*.png")


def build_book(out: Path) -> Path:
    """Build the site in ``out`` and return its first page."""
    if not IN_CHECKOUT:
        raise ValueError("the book needs the docs and figures: build it in a checkout")
    root = PACKAGE.parent
    with tempfile.TemporaryDirectory() as temporary:
        source = Path(temporary)
        for page in [*lessons().values(), *(p for pattern in PAGES for p in root.glob(pattern))]:
            copy = source / page.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(page, copy)
        written = {
            "conf.py": "".join(f"{name} = {value!r}\n" for name, value in SETTINGS.items()),
            "api.rst": _api_reference(),
            "README.md": (root / "README.md").read_text(encoding="utf-8") + _contents(),
        }
        for name, text in written.items():
            (source / name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "sphinx", "-q", "-d", source / "trees", source, out]
        if subprocess.run(list(map(str, command)), check=False).returncode:
            raise ValueError("Sphinx could not build the book; its messages are above")
    return Path(shutil.copy(out / "README.html", out / "index.html"))


def _contents() -> str:
    parts = {
        "Shapes in range images": "notebooks/[01]*",
        "Active recognition": "notebooks/2*",
        "Results": "figures/README",
        "Manual": "docs/*\napi\nCHANGELOG",
    }
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n\n{pages}\n```\n"
        for caption, pages in parts.items()
    )


def _api_reference() -> str:
    """List the top-level names, then every module that a lesson may import."""
    blocks = ["API reference\n=============", "Top-level names\n---------------"]
    members = ["members:", "inherited-members: BaseEstimator, ClassifierMixin, TransformerMixin"]
    for name in geon_lab.__all__:
        if name[0].isupper():
            blocks.append(_directive(f"autoclass:: geon_lab.{name}", members, GENERATED_METHODS))
        else:
            blocks.append(f".. autofunction:: geon_lab.{name}")
    left_out = [*geon_lab.__all__, *GENERATED_METHODS]
    for source in sorted(PACKAGE.glob("*/[!_]*.py")):
        module = f"{source.parent.name}.{source.stem}"
        blocks.append(f"{module}\n{'-' * len(module)}")
        blocks.append(
            _directive(f"automodule:: geon_lab.{module}", ["members:", "no-index:"], left_out)
        )
    return "\n\n".join(blocks) + "\n"


def _directive(head: str, options: list[str], left_out: list[str]) -> str:
    return "\n   :".join([f".. {head}", *options, f"exclude-members: {', '.join(left_out)}"])
