"""`geon-lab book`: the lessons, the gallery, the manual and the API as one static site."""

import subprocess
import sys
import tempfile
from pathlib import Path

import geon_lab
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.course.index import lessons
from geon_lab.files import write_whole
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
MADE_BY_SPHINX = ("index.html", "search.html", "_images/*", "_sources/**/*", "_static/**/*")
# The book's parts, by the first digit of a lesson's number.
PARTS = {"0": "Shapes in range images", "1": "Shapes in range images", "2": "Active recognition"}


def run(out: Path) -> None:
    """Build the site, and copy it to ``out``."""
    if not IN_CHECKOUT:
        raise ValueError("the book needs the docs and figures: build it in a checkout")
    root, output = PACKAGE.parent, OutputFolder(out, "book")
    pages = [*lessons().values(), *(page for pattern in PAGES for page in root.glob(pattern))]
    sources = {page.relative_to(root): page.read_bytes() for page in pages}
    sources[Path("README.md")] += _contents().encode()
    sources[Path("conf.py")] = "".join(f"{k} = {v!r}\n" for k, v in SETTINGS.items()).encode()
    sources[Path("api.rst")] = _api_reference().encode()
    expected = [name.with_suffix(".html") for name in sources if name.suffix != ".png"]
    expected += [file.relative_to(out) for made in MADE_BY_SPHINX for file in out.glob(made)]
    output.check(name.as_posix() for name in expected if not (out / name).is_dir())
    with tempfile.TemporaryDirectory() as temporary:
        source, site = Path(temporary, "source"), Path(temporary, "site")
        for name, content in sources.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(source / name, content)
        command = [sys.executable, "-m", "sphinx", "-q", "-d", source / "trees", source, site]
        if subprocess.run(list(map(str, command)), check=False).returncode:
            raise ValueError("Sphinx could not build the book; its messages are above")
        built = [file for file in site.rglob("*") if file.is_file()]
        files = {file.relative_to(site).as_posix(): file.read_bytes() for file in built}
    output.write({**files, "index.html": files["README.html"]})
    print(f"Open {out / 'index.html'}")


def _contents() -> str:
    parts: dict[str, list[str]] = {}
    for number, path in lessons().items():
        parts.setdefault(PARTS.get(number[0], "More lessons"), []).append(f"notebooks/{path.stem}")
    parts |= {"Results": ["figures/README"], "Manual": ["docs/*", "api", "CHANGELOG"]}
    return "".join(
        "\n".join(["\n```{toctree}\n:hidden:\n:glob:", f":caption: {caption}\n", *pages, "```\n"])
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
