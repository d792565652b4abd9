"""`geon-lab book`: the lessons, the gallery, the manual and the API as one static site."""

import inspect
import pkgutil
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import plotly.io
from plotly.offline import get_plotlyjs

import geon_lab
from geon_lab.commands.output_folder import OutputFolder
from geon_lab.commands.runner.cells import notebook_bytes, read_notebook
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
    "autodoc_typehints": "signature",
    # Types such as "ndarray, shape (3,)" are prose: Sphinx would link "shape" to an attribute.
    "napoleon_use_param": False,
    "napoleon_use_rtype": False,
    "napoleon_custom_sections": [("Attributes", "params_style")],
    "python_use_unqualified_type_names": True,
    "default_role": "code",
}
PAGES = (
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "figures/*.md",
    "figures/*.csv",
    "figures/*/*.png",
)
API_ROW = re.compile(r"^\| `(geon_lab[\w.]*)` \|(.*)\n", re.MULTILINE)
PLOTLY_FIGURE, PLOTLY_SCRIPT = "application/vnd.plotly.v1+json", "_static/plotly.min.js"
MADE_BY_SPHINX = ("index.html", "search.html", "_images/*", "_sources/**/*", "_static/**/*")
# The book's parts, by the first digit of a lesson's number.
PARTS = {"0": "Shapes in range images", "1": "Shapes in range images", "2": "Active recognition"}


def run(out: Path) -> None:
    """Build the site, and copy it to ``out``."""
    if not IN_CHECKOUT:
        raise ValueError("the book needs the docs and figures: build it in a checkout")
    root, output = PACKAGE.parent, OutputFolder(out, "book")
    sources = {p.relative_to(root): p.read_bytes() for pattern in PAGES for p in root.glob(pattern)}
    sources |= {path.relative_to(root): _with_views_as_html(path) for path in lessons().values()}
    sources[Path("README.md")] += _contents().encode()
    sources[Path("conf.py")] = "".join(f"{k} = {v!r}\n" for k, v in SETTINGS.items()).encode()
    sources[Path("docs/api.md")] += _api_reference().encode()
    expected = [name.with_suffix(".html") for name in sources if name.suffix in (".md", ".ipynb")]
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
    output.write(
        {**files, "index.html": files["README.html"], PLOTLY_SCRIPT: get_plotlyjs().encode()}
    )
    print(f"Open {out / 'index.html'}")


def _contents() -> str:
    parts: dict[str, list[str]] = {}
    for number, path in lessons().items():
        parts.setdefault(PARTS.get(number[0], "More lessons"), []).append(f"notebooks/{path.stem}")
    parts |= {"Results": ["figures/README"], "Manual": ["docs/*", "CHANGELOG"]}
    return "".join(
        "\n".join(["\n```{toctree}\n:hidden:\n:glob:", f":caption: {caption}\n", *pages, "```\n"])
        for caption, pages in parts.items()
    )


def _with_views_as_html(lesson: Path) -> bytes:
    """Sphinx cannot draw a plotly figure, so give it HTML that loads the book's own script."""
    notebook = read_notebook(lesson)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if view := output.get("data", {}).get(PLOTLY_FIGURE):
            html = plotly.io.to_html(
                view, include_plotlyjs=f"../{PLOTLY_SCRIPT}", full_html=False, validate=False
            )
            output.data = {"text/html": html}
    return notebook_bytes(notebook)


def public_names() -> dict[str, list[str]]:
    """Return the public interface, which is the table in ``docs/api.md``, by module."""
    rows = API_ROW.findall((PACKAGE.parent / "docs/api.md").read_text(encoding="utf-8"))
    return {module: re.findall(r"`(\w+)`", names) for module, names in rows}


def _own_members(kind: type) -> list[str]:
    """List the public methods and properties that this package, and no library, gave a class."""
    functions = {name: getattr(m, "fget", m) for name, m in inspect.getmembers(kind)}
    homes = {name: getattr(f, "__module__", "") for name, f in functions.items() if callable(f)}
    return [name for name, home in homes.items() if name[0] != "_" and "geon_lab" in str(home)]


def _api_reference() -> str:
    """Return a section for each public module, with the docstrings of its public names."""
    blocks = []
    for module, names in public_names().items():
        blocks.append(f"\n## {module}")
        for name in (n for n in names if module == "geon_lab" or n not in geon_lab.__all__):
            thing = pkgutil.resolve_name(path := f"{module}.{name}")
            if inspect.isclass(thing):
                directive = f"autoclass:: {path}\n   :members: {', '.join(_own_members(thing))}"
            elif inspect.ismodule(thing):
                directive = f"automodule:: {path}\n   :members:\n   :no-index:"
            else:
                directive = f"autofunction:: {path}" if callable(thing) else f"py:data:: {path}"
            blocks.append(f"```{{eval-rst}}\n.. {directive}\n```")
    return "\n\n".join(blocks) + "\n"
