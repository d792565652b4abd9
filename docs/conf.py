"""Sphinx's settings for `geon-lab book`: the lessons, the gallery, the manual and the API."""

import inspect
import sys
from pathlib import Path

import plotly

import geon_lab
from geon_lab.course.index import lessons

sys.path.append(str(Path(__file__).parent / "book"))

project = html_title = "geon_lab"
author = "the geon_lab maintainers"
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "figures/README.md"]
include_patterns += [f"notebooks/{path.name}" for path in lessons().values()]
exclude_patterns = [".*", "build", "data"]  # large, and not worth searching
extensions = [
    "myst_nb",
    "lesson_pages",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.mathjax",
    "sphinx-mathjax-offline",  # the book typesets its mathematics without a network
]
html_theme = "sphinx_book_theme"
html_theme_options = {"home_page_in_toc": True, "navbar_persistent": []}
html_show_copyright = False
html_css_files, html_js_files = ["book.css"], ["player.js"]
html_static_path = ["book/static", str(Path(plotly.__file__).parent / "package_data/plotly.min.js")]
myst_enable_extensions = ["dollarmath", "amsmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the committed outputs come from a full run
autodoc_member_order = "bysource"
toc_object_entries_show_parents = "hide"  # the sidebar has no room for "geon_lab.trajectories."
python_use_unqualified_type_names = True
default_role = "code"
# Types such as "ndarray, shape (3,)" are prose: Sphinx would link "shape" to an attribute.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]

CORE_PATH = ("00", "04", "06", "07", "08", "09", "10", "20", "21", "22")
# The manual's parts, as in the README's table.
MANUAL = {
    "Set up": ["docs/install", "docs/commands"],
    "Use depth images": ["docs/range-files", "docs/object-models", "docs/sr4000"],
    "Use photographs": ["docs/photograph-files", "docs/photographs"],
    "Teach": ["docs/teaching", "docs/glossary"],
    "Check the reproductions": [
        "figures/README",
        "docs/dissertation",
        "docs/errata",
        "docs/future-work",
        "docs/fst",
        "docs/references",
    ],
    "Develop": ["docs/api", "docs/architecture", "docs/contributing", "CHANGELOG"],
    "Appendix": ["docs/measurements"],
}


def contents(lessons):
    parts = {"The core path": [], "Going further": []}
    for number, path in lessons.items():
        part = "The core path" if number in CORE_PATH else "Going further"
        parts[part].append(f"notebooks/{path.stem}")
    return "".join(
        "\n".join(["\n```{toctree}\n:hidden:", f":caption: {caption}\n", *pages, "```\n"])
        for caption, pages in (parts | MANUAL).items()
    )


def own_members(kind):
    """List the public methods and properties that this package, and no library, gave a class."""
    functions = {name: getattr(m, "fget", m) for name, m in inspect.getmembers(kind)}
    homes = {name: getattr(f, "__module__", "") for name, f in functions.items() if callable(f)}
    return [name for name, home in homes.items() if name[0] != "_" and "geon_lab" in str(home)]


def api_reference(page):
    """Return api.md with each of its names linked to its docstring, and those added below."""
    sections = []
    for module in (geon_lab, geon_lab.primitives, geon_lab.trajectories):
        sections.append(f"\n## {module.__name__}\n")
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(thing):
                directive = f"autoclass:: {path}\n   :members: {', '.join(own_members(thing))}"
            elif inspect.isfunction(thing):
                directive = f"autofunction:: {path}"
            elif name == "stages":
                directive = f"automodule:: {path}\n   :members:"
            else:
                continue
            sections.append(f"\n```{{eval-rst}}\n.. {directive}\n```\n")
            if name != "stages":
                page = page.replace(f"`{name}`", f"{{py:obj}}`~{path}`")
    return page + "".join(sections)


def complete_page(app, page, source):
    if page == root_doc:
        source[0] += contents(lessons())
    elif page == "docs/api":
        source[0] = api_reference(source[0])


def setup(app):
    app.connect("source-read", complete_page)
